//! Strings, idents and tables.

use super::Emitter;
use crate::acc;
use crate::ir::{AttributeExt, Builder, Llvm, NewOp, Op, Type, Value};
use std::os::unix::ffi::OsStrExt;

/// A value that is known before the program runs.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Entry {
    Number(i64),
    Address(String),
}

impl<'e> Emitter<'e> {
    /// Like [`Emitter::array`], for `i64`s or strings that are only read. If all are known, it is a
    /// constant, which takes no code to fill.
    pub(crate) fn table(&mut self, b: &Builder<'e>, values: &[Value<'e>]) -> Value<'e> {
        let known = |value: &Value<'e>| match value.defined_by(Llvm::AddressOf) {
            Some(op) => op.text("global_name").map(Entry::Address),
            None => value.constant().map(Entry::Number),
        };
        let entries: Option<Vec<_>> = values.iter().map(known).collect();
        let Some(entries) = entries.filter(|entries| !entries.is_empty()) else {
            return Self::array(b, values);
        };
        if let Some(name) = self.tables.get(&entries) {
            return b.address_of(name);
        }
        let name = self.symbols.free_name(&acc::symbol("table"));
        self.symbols.add(&name, |b| {
            let ty = b.array(values[0].ty(), values.len());
            let global = constant_global(b, ty).build();
            let b = b.appending_to(global.body().append_block(&[]));
            let mut table = b.zero(ty);
            for (index, entry) in entries.iter().enumerate() {
                let value = match entry {
                    Entry::Number(number) => b.i64(*number),
                    Entry::Address(name) => b.address_of(name),
                };
                table = b.insert_part(table, &[index], value);
            }
            b.op(Llvm::Return).operands(&[table]).build();
            global
        });
        self.tables.insert(entries, name.clone());
        b.address_of(&name)
    }

    /// The address of the C string `text`. A new global is named after `name`.
    pub fn string(&mut self, b: &Builder<'e>, name: &str, text: impl AsRef<[u8]>) -> Value<'e> {
        b.address_of(&self.string_global(name, text.as_ref()))
    }

    fn string_global(&mut self, name: &str, text: &[u8]) -> String {
        if let Some(name) = self.strings.get(text) {
            return name.clone();
        }
        let name = self.symbols.free_name(name);
        let contents = [text, b"\0"].concat();
        self.symbols.add(&name, |b| {
            let ty = b.array(b.int(8), contents.len());
            constant_global(b, ty)
                .attribute("value", b.string(&contents))
                .build()
        });
        self.strings.insert(text.to_vec(), name.clone());
        name
    }

    /// The address of the ident that tells the runtime where `op` is in the source.
    pub fn ident(&mut self, b: &Builder<'e>, op: Op<'e>) -> Value<'e> {
        let (source, line, column) = match op.position() {
            None => (b";unknown;unknown;0;0;;".to_vec(), 0, 0),
            Some(at) => {
                let function = op
                    .function()
                    .and_then(|function| function.attribute("sym_name")?.bytes());
                let shown = function
                    .and_then(|symbol| self.config.display_name(std::str::from_utf8(symbol).ok()?));
                let function = shown.as_ref().map(String::as_bytes).or(function);
                let mut source = Vec::new();
                for name in [
                    at.file.as_os_str().as_bytes(),
                    function.unwrap_or(b"unknown"),
                ] {
                    source.push(b';');
                    source.extend(
                        name.split(|&byte| byte == b';')
                            .collect::<Vec<_>>()
                            .join(&b"%3B"[..]),
                    );
                }
                source.extend(format!(";{};{};;", at.line, at.column).bytes());
                (source, at.line, at.column)
            }
        };
        if let Some(name) = self.idents.get(&source) {
            return b.address_of(name);
        }

        let suffix = format!("{line}.{column}.{}", stable_hash(&source));
        let string = self.string_global(&acc::symbol(&format!("loc.{suffix}")), &source);
        let name = self
            .symbols
            .free_name(&acc::symbol(&format!("ident.{suffix}")));
        self.symbols.add(&name, |b| {
            let ty = b.ty("!llvm.struct<(i32, i32, i32, i32, ptr)>");
            let global = constant_global(b, ty).build();
            let inside = b.appending_to(global.body().append_block(&[]));
            let ident = inside.insert_part(inside.zero(ty), &[4], inside.address_of(&string));
            inside.op(Llvm::Return).operands(&[ident]).build();
            global
        });
        self.idents.insert(source, name.clone());
        b.address_of(&name)
    }
}

fn constant_global<'b, 'e>(b: &'b Builder<'e>, ty: Type<'e>) -> NewOp<'b, 'e> {
    b.op(Llvm::Global)
        .regions(1)
        .attribute("global_type", b.type_attribute(ty))
        .attribute("constant", b.unit())
        .parsed("linkage", "#llvm.linkage<internal>")
}

/// FNV-1a, since the standard library's hashes may change from one release to the next.
pub(crate) fn stable_hash(bytes: &[u8]) -> u64 {
    let step = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    bytes.iter().fold(0xcbf2_9ce4_8422_2325, step)
}
