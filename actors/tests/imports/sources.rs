//! Which source file names something that another defines. A re-export is followed, and is no import itself.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use syn::visit::Visit;
use syn::{Attribute, Item, ItemMod, ItemUse, UseTree, Visibility};

/// A file, as its path of modules. The crate's root is empty.
pub(crate) type Module = Vec<String>;
pub(crate) type Imports = BTreeMap<Module, BTreeSet<Module>>;

#[derive(Default)]
struct Names {
    /// What each `use` makes a name stand for.
    aliases: BTreeMap<String, Vec<String>>,
    /// Each path in the code and in its private `use` lines.
    paths: Vec<Vec<String>>,
}

pub(crate) fn imports(sources: &Path) -> Imports {
    let mut files = BTreeMap::new();
    read(&sources.join("lib.rs"), Vec::new(), &mut files);
    let of = |(file, names): (&Module, &Names)| {
        let others = names.paths.iter().filter_map(|path| resolve(&files, file, path)).filter(|other| other != file);
        (file.clone(), others.collect())
    };
    files.iter().map(of).collect()
}

fn read(path: &Path, module: Module, files: &mut BTreeMap<Module, Names>) {
    let source = syn::parse_file(&fs::read_to_string(path).unwrap()).unwrap();
    let is_folders = path.ends_with("mod.rs") || path.ends_with("lib.rs");
    let folder = if is_folders { path.parent().unwrap().to_owned() } else { path.with_extension("") };
    for item in &source.items {
        if let Item::Mod(child @ ItemMod { content: None, .. }) = item
            && !is_test(&child.attrs)
        {
            let name = child.ident.to_string();
            // A module that is chosen by platform is read as on Unix.
            let candidates = [format!("{name}.rs"), format!("{name}/mod.rs"), "unix.rs".to_owned()];
            let found = candidates.iter().map(|file| folder.join(file)).find(|file| file.exists()).unwrap();
            read(&found, [module.clone(), vec![name]].concat(), files);
        }
    }
    let mut names = Names::default();
    names.visit_file(&source);
    files.insert(module, names);
}

fn is_test(attributes: &[Attribute]) -> bool {
    attributes.iter().any(|attribute| attribute.meta.require_list().is_ok_and(|list| list.tokens.to_string() == "test"))
}

/// The file that defines what `path` names in `file`. `None` for a module, or for something of another crate.
fn resolve(files: &BTreeMap<Module, Names>, file: &Module, path: &[String]) -> Option<Module> {
    let mut here = file.clone();
    for (at, name) in path.iter().enumerate() {
        let child = [here.clone(), vec![name.clone()]].concat();
        match (name.as_str(), files[&here].aliases.get(name)) {
            ("crate", _) => here.clear(),
            ("super", _) => drop(here.pop()),
            ("self", _) => {}
            _ if files.contains_key(&child) => here = child,
            (_, Some(target)) if target[0] != *name => {
                return resolve(files, &here, &[target, &path[at + 1..]].concat());
            }
            _ => return (at > 0).then_some(here),
        }
    }
    None
}

impl Names {
    fn add(&mut self, tree: &UseTree, mut path: Vec<String>, is_import: bool) {
        let (name, alias) = match tree {
            UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.add(&step.tree, path, is_import);
            }
            UseTree::Group(group) => {
                return group.items.iter().for_each(|tree| self.add(tree, path.clone(), is_import));
            }
            UseTree::Name(leaf) => (leaf.ident.to_string(), None),
            UseTree::Rename(leaf) => (leaf.ident.to_string(), Some(leaf.rename.to_string())),
            UseTree::Glob(_) => ("*".to_owned(), None),
        };
        path.extend((name != "self").then_some(name));
        self.aliases.insert(alias.unwrap_or_else(|| path.last().unwrap().clone()), path.clone());
        self.paths.extend(is_import.then_some(path));
    }
}

impl Visit<'_> for Names {
    fn visit_item_use(&mut self, item: &ItemUse) {
        self.add(&item.tree, Vec::new(), matches!(item.vis, Visibility::Inherited));
    }

    /// An inline module's `super` is its own file, so only tests and the like are inline.
    fn visit_item_mod(&mut self, _: &ItemMod) {}

    fn visit_visibility(&mut self, _: &Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        self.paths.push(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        syn::visit::visit_path(self, path);
    }
}
