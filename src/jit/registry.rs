//! Which modules an engine has, what they export, and how long they live.
//!
//! A module lives until it has been removed and nothing holds it: no [`Hold`], and no living module that was linked
//! against it. Redefinition lets modules need each other, so counting is not enough: cycles are found by trial deletion.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use extant_ir::GlobalId;
use extant_loader::{Definition, Image, Stubs};
use rustc_hash::FxHashMap;

use super::library::Library;
use super::linker::Linker;
use super::signature::Signature;
use crate::Error;

/// A module of an [`Engine`](crate::Engine). No other module of any engine ever has the same one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ModuleId(pub(crate) u64);

/// Its number, which is never 0, for an interface to another language.
impl From<ModuleId> for u64 {
    fn from(module: ModuleId) -> u64 {
        module.0
    }
}

impl From<u64> for ModuleId {
    fn from(number: u64) -> ModuleId {
        ModuleId(number)
    }
}

/// What a name stands for.
#[derive(Clone)]
pub(super) struct Export {
    pub module: ModuleId,
    pub target: Target,
    /// None for a variable.
    pub signature: Option<Arc<Signature>>,
    pub is_weak: bool,
}

#[derive(Clone)]
pub(super) enum Target {
    Ready(Definition),
    /// It is compiled when its address is first needed.
    Deferred(Arc<Library>, GlobalId),
}

#[derive(Default)]
pub(super) struct Entry {
    pub images: Vec<Arc<Image>>,
    pub stubs: Option<Stubs>,
    pub warnings: Vec<String>,
    /// What it has taken from other modules.
    pub imports: FxHashMap<Box<[u8]>, Export>,
    /// Those of them that have been redefined since, with their latest addresses.
    pub redirected: FxHashMap<Box<[u8]>, usize>,
    /// Whether it has been added, and not removed.
    pub is_listed: bool,
    names: Vec<Box<[u8]>>,
    needs: BTreeSet<ModuleId>,
    /// How many modules need it.
    users: usize,
    holds: usize,
    /// Whether its destructors are running.
    is_dying: bool,
}

/// What a module may do with a function that another has defined.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Duplicates {
    Refuse,
    Redefine,
}

/// How an attempt to publish a module has ended.
pub(super) enum Published {
    Yes,
    /// Another thread has added one of its weak symbols in the meantime, so it must be linked again.
    TooLate,
}

#[derive(Default)]
pub(super) struct Registry {
    pub modules: BTreeMap<ModuleId, Entry>,
    pub names: FxHashMap<Box<[u8]>, Export>,
}

/// Keeps a module alive.
pub(super) struct Hold {
    linker: Arc<Linker>,
    pub module: ModuleId,
}

impl Registry {
    pub fn entry(&mut self, id: ModuleId) -> &mut Entry {
        self.modules.get_mut(&id).expect("the module is alive")
    }

    /// Holds `module`, which is made if it is new.
    pub fn hold(&mut self, linker: &Arc<Linker>, module: ModuleId) -> Hold {
        self.modules.entry(module).or_default().holds += 1;
        Hold { linker: linker.clone(), module }
    }

    /// Records that `id` knows `export` as `name`.
    pub fn import(&mut self, id: ModuleId, name: &[u8], export: Export) {
        if export.module != id && self.entry(id).needs.insert(export.module) {
            self.entry(export.module).users += 1;
        }
        self.entry(id).imports.insert(name.into(), export);
    }

    /// What `id` has imported as `name`. If that is nothing yet, it now imports what the name stands for.
    pub fn bind(&mut self, id: ModuleId, name: &[u8]) -> Option<Export> {
        self.entry(id).imports.get(name).cloned().or_else(|| {
            let export = self.names.get(name)?.clone();
            self.import(id, name, export.clone());
            Some(export)
        })
    }

    /// Gives `id` an image, whose imports may have been redefined while it was being linked.
    pub fn attach(&mut self, id: ModuleId, image: Arc<Image>) -> Result<(), Error> {
        let entry = self.entry(id);
        entry.images.push(image.clone());
        Ok(entry.redirected.iter().try_for_each(|(name, &address)| image.redirect(name, address))?)
    }

    /// Lists `id` with its exports, or else changes nothing.
    pub fn publish(
        &mut self,
        id: ModuleId,
        exports: Vec<(Box<[u8]>, Export)>,
        duplicates: Duplicates,
    ) -> Result<Published, Error> {
        for (name, new) in &exports {
            let Some(old) = self.names.get(name) else { continue };
            let refuse = |why: &str| Err(Error::new(format!("`{}` {why}", name.escape_ascii())));
            match (&old.signature, &new.signature, &old.target) {
                _ if new.is_weak => return Ok(Published::TooLate),
                _ if duplicates == Duplicates::Refuse && old.is_weak => {}
                _ if duplicates == Duplicates::Refuse => return refuse("is defined already"),
                (None, ..) => return refuse("is a variable, and so cannot be redefined"),
                (.., Target::Deferred(library, _)) if library.is_runtime => {
                    return refuse("may have been inlined from a runtime, and so cannot be redefined");
                }
                (Some(old), new, _) if Some(old) != new.as_ref() => {
                    return refuse(&format!("is `{old}`, and cannot be redefined with another type or extension"));
                }
                _ => {}
            }
        }
        self.entry(id).is_listed = true;
        let mut outcome = Ok(Published::Yes);
        for (name, new) in exports {
            if let Some(old) =
                self.names.insert(name.clone(), new.clone()).filter(|_| duplicates == Duplicates::Redefine)
            {
                outcome = self.redirect(&name, old.module, &new).and(outcome);
            }
            self.entry(id).names.push(name);
        }
        outcome
    }

    /// Makes those that call `name` in `old` call `new`. They keep `old`, in which a thread may still be running.
    fn redirect(&mut self, name: &[u8], old: ModuleId, new: &Export) -> Result<(), Error> {
        let Target::Ready(Definition::Address(address)) = new.target else { return Ok(()) };
        let calls = |entry: &Entry| !entry.is_dying && entry.imports.get(name).is_some_and(|bound| bound.module == old);
        let callers: Vec<_> = self.modules.iter().filter(|(_, entry)| calls(entry)).map(|(&id, _)| id).collect();
        for caller in callers {
            self.import(caller, name, new.clone());
            let entry = self.entry(caller);
            entry.redirected.insert(name.into(), address);
            entry.images.iter().try_for_each(|image| image.redirect(name, address))?;
        }
        Ok(())
    }

    /// Takes back the names of `id`. A weak one stays while the module lives, since others may share it.
    pub fn withdraw(&mut self, id: ModuleId) {
        let entry = self.modules.get_mut(&id).expect("the module is alive");
        entry.is_listed = false;
        for name in &entry.names {
            if self.names.get(name).is_some_and(|export| export.module == id && (entry.is_dying || !export.is_weak)) {
                self.names.remove(name);
            }
        }
    }

    /// Marks as dying, and gives, those that can go among `start` and what it needs.
    fn condemn(&mut self, start: impl IntoIterator<Item = ModuleId>) -> Vec<ModuleId> {
        // For each that is neither listed nor held, how many of its users have been seen among the same.
        let mut suspects = BTreeMap::new();
        let mut waiting: Vec<_> = start.into_iter().map(|id| (id, 0)).collect();
        while let Some((id, users)) = waiting.pop() {
            let entry = &self.modules[&id];
            if !entry.is_listed && entry.holds == 0 && !entry.is_dying {
                if !suspects.contains_key(&id) {
                    waiting.extend(entry.needs.iter().map(|&needed| (needed, 1)));
                }
                *suspects.entry(id).or_insert(0) += users;
            }
        }
        let mut used: Vec<_> =
            suspects.iter().filter(|&(id, &seen)| self.modules[id].users > seen).map(|(&id, _)| id).collect();
        while let Some(id) = used.pop() {
            used.extend(suspects.remove(&id).into_iter().flat_map(|_| &self.modules[&id].needs));
        }
        for &id in suspects.keys() {
            self.entry(id).is_dying = true;
            self.withdraw(id);
        }
        suspects.into_keys().rev().collect()
    }
}

impl Clone for Hold {
    fn clone(&self) -> Hold {
        self.linker.registry().hold(&self.linker, self.module)
    }
}

impl Drop for Hold {
    /// Destructors may call into the engine, so they run with no lock held, while all that their modules need is alive.
    fn drop(&mut self) {
        let mut registry = self.linker.registry();
        registry.entry(self.module).holds -= 1;
        let mut dying = registry.condemn([self.module]);
        while !dying.is_empty() {
            let images: Vec<_> =
                dying.iter().flat_map(|id| registry.modules[id].images.iter().rev().cloned()).collect();
            drop(registry);
            images.into_iter().for_each(|image| image.finalize());
            let dead: Vec<_> = dying.iter().filter_map(|id| self.linker.registry().modules.remove(id)).collect();
            let needs = dead.into_iter().flat_map(|mut entry| std::mem::take(&mut entry.needs));
            let needed: Vec<_> = needs.filter(|id| dying.binary_search_by(|other| id.cmp(other)).is_err()).collect();
            registry = self.linker.registry();
            needed.iter().for_each(|&id| registry.entry(id).users -= 1);
            dying = registry.condemn(needed);
        }
    }
}
