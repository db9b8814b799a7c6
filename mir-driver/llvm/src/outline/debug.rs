//! The source files and the compile unit of debug information.

use mir_core::{DebugUnit, SourceFile};
use rustc_hash::FxHashMap;

use super::Scanner;
use crate::Result;

/// DWARF's numbers for the languages that clang and rustc name.
const LANGUAGES: [(&str, u16); 11] = [
    ("DW_LANG_C89", 0x01),
    ("DW_LANG_C", C),
    ("DW_LANG_C_plus_plus", 0x04),
    ("DW_LANG_C99", 0x0c),
    ("DW_LANG_ObjC", 0x10),
    ("DW_LANG_C_plus_plus_03", 0x19),
    ("DW_LANG_C_plus_plus_11", 0x1a),
    ("DW_LANG_Rust", 0x1c),
    ("DW_LANG_C11", 0x1d),
    ("DW_LANG_C_plus_plus_14", 0x21),
    ("DW_LNAME_C_plus_plus", 0x04),
];
const C: u16 = 0x02;

impl Scanner<'_> {
    pub(super) fn debug_information(&mut self) -> Result {
        let (text, index) = (self.parser.text, self.parser.index);
        let mut id_for_file = FxHashMap::default();
        for &node in &index.files {
            let (mut file, mut fields) = (SourceFile::default(), node.items(text));
            while let Some((name, mut value)) = fields.next_field()? {
                match name {
                    b"filename" => file.name = value.lossy_string()?,
                    b"directory" => file.directory = value.lossy_string()?,
                    _ => {}
                }
            }
            let id = *id_for_file.entry(file).or_insert_with_key(|file| self.top.module.files.push(file.clone()));
            self.top.file_for_node.insert(node, id);
        }

        // A linked module has many units, and the first that asks for output speaks for all.
        let Some(mut units) = index.compile_units.map(|list| list.items(text)) else { return Ok(()) };
        while let (None, Some(mut reference)) = (&self.top.module.debug_unit, units.next()?) {
            let mut fields = reference.node(index)?.items(text);
            let (mut file, mut producer, mut language, mut is_wanted) = (None, String::new(), C, false);
            while let Some((name, mut value)) = fields.next_field()? {
                match name {
                    b"file" => file = self.top.file_for_node.get(&value.node(index)?).copied(),
                    b"producer" => producer = value.lossy_string()?,
                    b"language" | b"sourceLanguageName" => {
                        let known = LANGUAGES.iter().find(|(name, _)| name.as_bytes() == value.peek_word());
                        language = known.map_or(C, |&(_, number)| number);
                    }
                    b"emissionKind" => is_wanted = !matches!(value.word(), b"NoDebug" | b"0"),
                    _ => {}
                }
            }
            self.top.module.debug_unit =
                file.filter(|_| is_wanted).map(|file| DebugUnit::new(file, producer, language));
        }
        Ok(())
    }
}
