//! Follows each path through `use` lines and re-exports, to the file that defines it.

use super::Imports;
use super::source::{ItemPath, Sources};

enum Found<'a> {
    Module(ItemPath<'a>),
    /// An item in this file.
    Item(&'a str),
    /// Something of another crate's.
    Foreign,
}

pub fn imports(files: &[(String, String)]) -> Imports {
    let (mut sources, mut imports) = (Sources::default(), Imports::new());
    for (file, text) in files {
        sources.add_file(file, text);
        imports.entry(file.clone()).or_default();
    }
    let mut resolver = Resolver { sources: &sources, pending: Vec::new() };
    for (file, module, path) in &sources.mentions {
        if let Found::Item(target) = resolver.path(module, path)
            && target != *file
        {
            imports.get_mut(*file).unwrap().insert(target.to_owned());
        }
    }
    imports
}

struct Resolver<'a> {
    sources: &'a Sources<'a>,
    /// The names that are being looked up, since globs may import each other.
    pending: Vec<ItemPath<'a>>,
}

impl<'a> Resolver<'a> {
    fn path(&mut self, module: &[&'a str], path: &[&'a str]) -> Found<'a> {
        let mut found = self.name(module, path[0]).unwrap_or(Found::Foreign);
        for name in &path[1..] {
            if let Found::Module(module) = &found {
                // A name that is nowhere to be seen is one that a macro defines there.
                found = self
                    .name(module, name)
                    .unwrap_or(Found::Item(self.sources.scopes[module].file));
            }
        }
        found
    }

    fn name(&mut self, module: &[&'a str], name: &'a str) -> Option<Found<'a>> {
        let (scope, child) = (&self.sources.scopes[module], [module, &[name]].concat());
        match name {
            // The program is a crate of its own.
            "crate" => Some(Found::Module(Vec::from_iter(
                module.first().copied().filter(|&top| top == "cli"),
            ))),
            "super" => Some(Found::Module(module[..module.len() - 1].to_vec())),
            "self" => Some(Found::Module(module.to_vec())),
            _ if self.sources.scopes.contains_key(&child) => Some(Found::Module(child)),
            _ if scope.items.contains(name) => Some(Found::Item(scope.file)),
            _ if self.pending.contains(&child) => None,
            _ => {
                self.pending.push(child);
                let named = scope.uses.get(name).map(|path| self.path(module, path));
                let found = named.or_else(|| {
                    scope.globs.iter().find_map(|glob| match self.path(module, glob) {
                        Found::Module(source) => self.name(&source, name),
                        _ => None,
                    })
                });
                self.pending.pop();
                found
            }
        }
    }
}
