//! The grammar of a file outside its functions.

use super::lexer::Kind;
use super::parser::{Parsed, Parser};
use crate::saved::{self, Definition, Hex};

impl Parser<'_> {
    pub(super) fn document(mut self) -> Parsed<saved::Document> {
        if !self.eat("mir") {
            return Err(self.expected(&format!("`mir {}`, the format version", saved::VERSION)));
        }
        let place = self.place();
        let mut document = saved::Document::new(self.number()?, saved::Module::new());
        saved::check_version(document.mir).map_err(|error| error.at_offset(place))?;
        self.end_line()?;
        while self.kind() != Kind::FileEnd {
            if self.eat("function") {
                document.functions.push(self.function()?);
            } else {
                self.module_line(&mut document.module)?;
            }
            self.end_line()?;
        }
        Ok(document)
    }

    fn module_line(&mut self, module: &mut saved::Module) -> Parsed {
        if self.kind() == Kind::Symbol {
            module.symbols.push(self.symbol()?);
        } else if let (Some(Definition::Data(data)), "bytes" | "address") =
            (module.symbols.last_mut().map(|symbol| &mut symbol.definition), self.peek())
        {
            // These lines continue the variable that was declared last.
            self.data_line(data)?;
        } else if self.eat_key("triple") {
            module.triple = self.string()?;
        } else if self.eat_key("source-name") {
            module.source_name = self.string()?;
        } else if self.eat_key("assembly") {
            module.assembly = self.string()?;
        } else if self.eat_key("dependent-library") {
            module.dependent_libraries.push(self.string()?);
        } else if self.eat_key("flags") {
            self.list(|parser| {
                match parser.advance() {
                    "for-executable" => module.for_executable = true,
                    "binds-library-eagerly" => module.binds_library_eagerly = true,
                    "allows-interposition" => module.allows_interposition = true,
                    _ => return Err(parser.expected_instead("a module's flag")),
                }
                Ok(())
            })?;
        } else if self.eat("file") {
            self.table_key("", module.files.len())?;
            let name = self.string()?;
            let directory = self.option("directory", Self::string)?.unwrap_or_default();
            module.files.push(saved::SourceFile { name, directory });
        } else if self.eat("comdat") {
            self.table_key("", module.comdats.len())?;
            let name = self.string()?;
            let deduplicated = self.option("deduplicated", |_| Ok(()))?.is_some();
            module.comdats.push(saved::Comdat { name, deduplicated });
        } else if self.eat_key("debug-unit") {
            self.expect("file")?;
            module.debug_unit = Some(saved::DebugUnit {
                file: self.number()?,
                producer: self.option("producer", Self::string)?.unwrap_or_default(),
                language: self.option("language", Self::number)?.unwrap_or_default(),
                version: self.option("version", Self::number)?,
            });
        } else if self.eat_key("debug-roots") {
            module.debug_roots = self.list(Self::debug_reference)?;
        } else if self.eat("debug") {
            module.debug_entries.push(self.debug_entry()?);
        } else if self.eat_key("constructor") {
            module.constructors.push(self.initialiser()?);
        } else if self.eat_key("destructor") {
            module.destructors.push(self.initialiser()?);
        } else {
            return Err(self.expected("a function, a symbol or a property of the module"));
        }
        Ok(())
    }

    /// `, key value`, if that comes next.
    pub(super) fn option<T>(&mut self, key: &str, value: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<Option<T>> {
        (self.text_ahead(1) == key && self.eat(",") && self.eat(key)).then(|| value(self)).transpose()
    }

    fn initialiser(&mut self) -> Parsed<saved::Initialiser> {
        Ok(saved::Initialiser {
            function: self.name('@')?,
            priority: self.option("priority", Self::number)?.unwrap_or(u16::MAX),
            associated: self.option("associated", |parser| parser.name('@'))?,
        })
    }

    fn symbol(&mut self) -> Parsed<saved::Symbol> {
        let (place, name) = (self.place(), self.name('@')?);
        self.expect(":")?;
        let mut symbol = saved::Symbol { place, ..saved::Symbol::new(name, self.spelled()?, 1) };
        self.options(|parser| parser.symbol_option(&mut symbol))?;
        Ok(symbol)
    }

    fn symbol_option(&mut self, symbol: &mut saved::Symbol) -> Parsed {
        if self.eat_spelled(&mut symbol.linkage)
            || self.eat_spelled(&mut symbol.visibility)
            || self.eat_spelled(&mut symbol.tls_model)
        {
            return Ok(());
        }
        match (self.advance(), &mut symbol.definition) {
            ("code", definition) => *definition = Definition::Code,
            ("size", definition) => *definition = Definition::Data(saved::Data::new(self.number()?)),
            ("constant", Definition::Data(data)) => data.constant = true,
            ("alias", definition) => *definition = Definition::Alias(self.name('@')?, self.offset()?),
            ("resolver", definition) => *definition = Definition::Indirect(self.name('@')?),
            ("dso-local", _) => symbol.dso_local = true,
            ("mergeable", _) => symbol.mergeable = true,
            ("retained", _) => symbol.retained = true,
            ("odr", _) => symbol.odr = true,
            ("discardable", _) => symbol.discardable = true,
            ("bound-eagerly", _) => symbol.bound_eagerly = true,
            ("align", _) => symbol.align = self.number()?,
            ("section", _) => symbol.section = Some(self.string()?),
            ("associated", _) => symbol.associated = Some(self.name('@')?),
            ("comdat", _) => symbol.comdat = Some(self.number()?),
            _ => return Err(self.expected_instead("a property of this symbol")),
        }
        Ok(())
    }

    fn data_line(&mut self, data: &mut saved::Data) -> Parsed {
        let (key, offset) = (self.advance(), self.number()?);
        self.expect(":")?;
        if key == "bytes" {
            data.chunks.push((offset, Hex(self.bytes()?)));
        } else {
            data.relocations.push(saved::Relocation {
                offset,
                symbol: self.name('@')?,
                addend: self.offset()?,
                minus: self.option("minus", |parser| parser.name('@'))?,
                size: self.option("size", Self::number)?.unwrap_or(8),
            });
        }
        Ok(())
    }
}
