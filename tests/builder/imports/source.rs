//! Reads just enough Rust to find what a file defines, imports and names.

use std::collections::{BTreeMap, BTreeSet};
use std::iter::Peekable;

/// Such as `["super", "grid", "Grid"]`.
pub type ItemPath<'a> = Vec<&'a str>;

/// The names in one module.
#[derive(Default)]
pub struct Scope<'a> {
    pub file: &'a str,
    pub items: BTreeSet<&'a str>,
    pub uses: BTreeMap<&'a str, ItemPath<'a>>,
    pub globs: Vec<ItemPath<'a>>,
}

#[derive(Default)]
pub struct Sources<'a> {
    /// By the module's path from the crate's root.
    pub scopes: BTreeMap<ItemPath<'a>, Scope<'a>>,
    /// Every path in the code, after its file and its module.
    pub mentions: BTreeSet<(&'a str, ItemPath<'a>, ItemPath<'a>)>,
}

type Tokens<'a> = Peekable<std::vec::IntoIter<&'a str>>;

impl<'a> Sources<'a> {
    pub fn add_file(&mut self, file: &'a str, text: &'a str) {
        let mut module = Vec::from_iter(file.trim_end_matches(".rs").split('/'));
        module.pop_if(|name| ["mod", "lib", "main"].contains(name));
        self.scopes.entry(module.clone()).or_default().file = file;
        self.add_block(file, &module, &mut tokens(text).into_iter().peekable(), true);
    }

    /// Reads to the closing brace.
    fn add_block(
        &mut self,
        file: &'a str,
        module: &[&'a str],
        tokens: &mut Tokens<'a>,
        is_top: bool,
    ) {
        const ITEMS: [&str; 8] =
            ["struct", "enum", "trait", "type", "fn", "const", "static", "macro_rules"];
        while let Some(token) = tokens.next().filter(|&token| token != "}") {
            match token {
                "{" => self.add_block(file, module, tokens, false),
                "use" if tokens.peek() != Some(&"<") => {
                    self.add_use(file, module, Vec::new(), tokens)
                }
                "mod" => match (tokens.next().unwrap(), tokens.next()) {
                    // Unit tests may use anything.
                    ("tests", Some("{")) => Self::default().add_block(file, module, tokens, false),
                    (name, Some("{")) => {
                        let inner = [module, &[name]].concat();
                        self.scopes
                            .entry(inner.clone())
                            .or_insert(Scope { file, ..Scope::default() });
                        self.add_block(file, &inner, tokens, true);
                    }
                    _ => {}
                },
                // A field or a method.
                "." => _ = tokens.next_if(|token| is_word(token)),
                _ if ITEMS.contains(&token) => {
                    tokens.next_if_eq(&"!");
                    let name = tokens.next_if(|token| is_word(token) && !ITEMS.contains(token));
                    self.scope(module).items.extend(name.filter(|_| is_top));
                }
                _ if is_word(token) => {
                    let mut path = vec![token];
                    while tokens.next_if_eq(&"::").is_some() {
                        path.extend(tokens.next_if(|token| is_word(token)));
                    }
                    self.mentions.insert((file, module.to_vec(), path));
                }
                _ => {}
            }
        }
    }

    /// Reads one branch of a `use` tree, which continues `path`.
    fn add_use(
        &mut self,
        file: &'a str,
        module: &[&'a str],
        mut path: ItemPath<'a>,
        tokens: &mut Tokens<'a>,
    ) {
        let mut alias = None;
        while let Some(token) = tokens.next_if(|token| ![",", ";", "}"].contains(token)) {
            match token {
                "::" | "self" => {}
                "as" => alias = tokens.next(),
                "*" => return self.scope(module).globs.push(path),
                "{" => {
                    while tokens.next_if_eq(&"}").is_none() {
                        self.add_use(file, module, path.clone(), tokens);
                        tokens.next_if_eq(&",");
                    }
                    return;
                }
                _ => path.push(token),
            }
        }
        self.scope(module).uses.insert(alias.unwrap_or(path[path.len() - 1]), path.clone());
        self.mentions.insert((file, module.to_vec(), path));
    }

    fn scope(&mut self, module: &[&'a str]) -> &mut Scope<'a> {
        self.scopes.entry(module.to_vec()).or_default()
    }
}

fn is_word_char(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

fn is_word(token: &str) -> bool {
    token.starts_with(is_word_char)
}

/// Words and marks, without comments, strings, characters and lifetimes.
fn tokens(mut text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        let past = |from: usize, end: &str| {
            text[from..].find(end).map_or(text.len(), |at| from + at + end.len())
        };
        let word_end = |from: usize| {
            text[from..].find(|c| !is_word_char(c)).map_or(text.len(), |at| from + at)
        };
        let (word, after) = text.split_at(word_end(0));
        let hashes = &after[..after.len() - after.trim_start_matches('#').len()];
        let (len, is_kept) = match first {
            '/' if text.starts_with("//") => (past(0, "\n"), false),
            '/' if text.starts_with("/*") => (past(2, "*/"), false),
            _ if ["r", "br"].contains(&word) && after[hashes.len()..].starts_with('"') => {
                (past(word.len() + hashes.len() + 1, &format!("\"{hashes}")), false)
            }
            '"' => {
                let mut is_escaped = false;
                let closes = |c| {
                    !std::mem::take(&mut is_escaped) && {
                        is_escaped = c == '\\';
                        c == '"'
                    }
                };
                (text[1..].find(closes).unwrap() + 2, false)
            }
            '\'' if text.starts_with("'\\") => (past(3, "'"), false),
            '\'' if text.chars().nth(2) == Some('\'') => (past(1, "'"), false),
            '\'' => (word_end(1), false),
            _ if text.starts_with("::") || text.starts_with("..") => (2, true),
            _ => (word.len().max(first.len_utf8()), !first.is_whitespace()),
        };
        tokens.extend(is_kept.then(|| &text[..len]));
        text = &text[len..];
    }
    tokens
}
