//! A scratch folder in which to run the command.

use std::fs;
use std::path::PathBuf;

use crate::mirc;

pub(crate) const GOOD: &str = "target triple = \"x86_64-linux-gnu\"\ndefine i32 @f(i32 %x) {\n  ret i32 %x\n}\n";
pub(crate) const BAD: &str = "define i32 @f() {\n  ret i32 %nothing\n}\n";

/// A folder with `good.ll` and `bad.ll`.
pub(crate) struct Folder(pub(crate) tempfile::TempDir);

impl Folder {
    pub(crate) fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("good.ll", GOOD);
        folder.write("bad.ll", BAD);
        folder
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(name)).unwrap()).into()
    }

    /// The exit status, the output and the messages of mirc with these words.
    pub(crate) fn mirc(&self, words: &str) -> (i32, String, String) {
        let output = mirc().current_dir(self.0.path()).args(words.split(' ')).output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into();
        (output.status.code().unwrap(), text(&output.stdout), text(&output.stderr))
    }

    #[track_caller]
    pub(crate) fn succeeds(&self, words: &str) -> String {
        let (status, output, messages) = self.mirc(words);
        assert_eq!(status, 0, "{messages}");
        output + &messages
    }

    #[track_caller]
    pub(crate) fn refuses(&self, words: &str, cause: &str) {
        let (status, _, messages) = self.mirc(words);
        assert!(status == 1 && messages.contains(cause), "{status}: {messages}");
    }

    #[track_caller]
    pub(crate) fn calls_misuse(&self, words: &str, cause: &str) {
        let (status, _, messages) = self.mirc(words);
        assert!(status == 2 && messages.contains(cause), "{status}: {messages}");
    }
}
