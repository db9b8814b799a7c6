//! Odd names of symbols and sections stay names in objects, assembly and reports.

use std::fs;
use std::path::Path;

use mir_testing::{Toolchain, run};

use crate::folder::Folder;
use crate::mirc;

crate::for_each_target!(odd_names_stay_names);

/// A function with a loop and a variable, both named and placed after `name`.
fn module(name: &str) -> String {
    let name: String = name.bytes().map(|byte| format!("\\{byte:02X}")).collect();
    format!(
        "source_filename = \"{name}\"
        @\"v{name}\" = global i32 1, section \"d{name}\"
        define void @\"f{name}\"(i64 %n) section \"t{name}\" {{
        entry: br label %loop
        loop:
          %i = phi i64 [0, %entry], [%next, %loop]
          %at = getelementptr i32, ptr @\"v{name}\", i64 %i
          %old = load i32, ptr %at
          %new = mul i32 %old, %old
          store i32 %new, ptr %at
          %next = add i64 %i, 1
          %ends = icmp eq i64 %next, %n
          br i1 %ends, label %done, label %loop
        done: ret void
        }}"
    )
}

fn odd_names_stay_names(toolchain: &Toolchain, folder: &Path) {
    let [source, object, assembly] = ["a.ll", "a.o", "a.s"].map(|name| folder.join(name));
    let compile = |flag: &str, output: &Path| {
        mirc().args(["--mtriple", toolchain.triple, flag]).arg(&source).arg("-o").arg(output).output().unwrap()
    };
    for name in [" a, \"b\" 'c' \\d; .error # // /* é", "\t.error\r\x01\x7f", "\n.error\n"] {
        let has_names = || {
            let bytes = String::from_utf8_lossy(&fs::read(&object).unwrap()).into_owned();
            ["v", "d", "f", "t"].iter().all(|first| bytes.contains(&format!("{first}{name}\0")))
        };
        fs::write(&source, module(name)).unwrap();
        assert!(compile("--emit=obj", &object).status.success() && has_names());
        let printed = compile("-S", &assembly);
        if name.contains('\n') {
            assert!(String::from_utf8_lossy(&printed.stderr).contains("assembly cannot spell"));
        } else {
            run(toolchain.gcc().arg("-c").arg(&assembly).arg("-o").arg(&object));
            assert!(has_names());
        }
    }
}

#[test]
fn odd_names_stay_text_in_reports_and_saved_files() {
    let folder = Folder::new();
    folder.write("a.ll", &format!("target triple = \"aarch64-linux-gnu\"\n{}", module("<script>\"&\n")));
    folder.succeeds("a.ll --pipeline=always --pipeline-report=a.html");
    let page = folder.read("a.html");
    assert!(page.contains("f&lt;script&gt;") && !page.contains("<script"), "{page}");
    for form in ["mir", "json"] {
        folder.succeeds(&format!("a.ll -stop-after=select --emit {form}"));
        folder.succeeds(&format!("a.{form} --pipeline=always -o b.o"));
        assert_eq!(folder.read("a.o"), folder.read("b.o"));
    }
}
