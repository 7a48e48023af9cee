//! Modules and their globals.

use std::ops::{Index, IndexMut};
use std::sync::LazyLock;

use cranelift_entity::{PrimaryMap, entity_impl};

use crate::model::pool::Pool;
use crate::{
    Align, AttrSetId, Attributes, Body, CallConv, DataLayout, Interner, Intrinsic, Md, MdKind, Pos, Type, Value, View,
};

/// A variable, function, alias or indirect function.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GlobalId(u32);
entity_impl!(GlobalId, "global");

/// A group of sections that the linker keeps or drops together.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ComdatId(u32);
entity_impl!(ComdatId, "comdat");

keywords! {
    /// How the linker treats a global.
    #[derive(Default)]
    Linkage {
        #[default] External = "external", Private = "private", Internal = "internal",
        AvailableExternally = "available_externally", LinkOnce = "linkonce", LinkOnceOdr = "linkonce_odr",
        Weak = "weak", WeakOdr = "weak_odr", Common = "common", Appending = "appending", ExternWeak = "extern_weak",
    }
}

impl Linkage {
    /// Whether other objects cannot name the global.
    pub fn is_local(self) -> bool {
        matches!(self, Linkage::Private | Linkage::Internal)
    }
}

keywords! {
    /// Who sees a global outside its linked object.
    #[derive(Default)]
    Visibility { #[default] Default = "default", Hidden = "hidden", Protected = "protected", }
}

keywords! {
    /// Where a global's address has no significance.
    UnnamedAddr { Local = "local_unnamed_addr", Global = "unnamed_addr", }
}

keywords! {
    /// How a global crosses the border of a Windows library.
    DllStorage { Import = "dllimport", Export = "dllexport", }
}

keywords! {
    /// The most general way in which a thread-local variable must be reachable, from general to special.
    TlsModel {
        GeneralDynamic = "generaldynamic", LocalDynamic = "localdynamic", InitialExec = "initialexec",
        LocalExec = "localexec",
    }
}

keywords! {
    /// How the linker chooses between comdats of one name.
    ComdatKind {
        Any = "any", ExactMatch = "exactmatch", Largest = "largest", NoDeduplicate = "nodeduplicate",
        SameSize = "samesize",
    }
}

/// A comdat.
#[derive(Clone, Debug)]
pub struct Comdat {
    /// Its signature.
    pub name: Box<[u8]>,
    /// Its selection rule.
    pub kind: ComdatKind,
}

/// What only a global variable has.
#[derive(Clone, Debug, Default)]
pub struct Variable {
    /// The initial value; none for a declaration.
    pub initializer: Option<Value>,
    /// Whether it is never written.
    pub constant: bool,
    /// Whether something outside the program may write it before the program starts.
    pub externally_initialized: bool,
    /// Its own code model.
    pub code_model: Option<Box<str>>,
    /// Its sanitizer keywords, such as `no_sanitize_address`.
    pub sanitizers: Vec<&'static str>,
    /// Its string attributes.
    pub attributes: AttrSetId,
}

/// What only a function has. Its instructions are in a [`Body`].
#[derive(Clone, Debug, Default)]
pub struct Function {
    /// Whether it has a body.
    pub defined: bool,
    /// Its calling convention.
    pub call_conv: CallConv,
    /// Its own attributes, and those of its result and parameters.
    pub attributes: Attributes,
    /// What it is, if its name starts with `llvm.`.
    pub intrinsic: Option<Intrinsic>,
    /// The routine that unwinding calls.
    pub personality: Option<Value>,
    /// Data just before the entry point.
    pub prefix: Option<Value>,
    /// Data at the entry point.
    pub prologue: Option<Value>,
    /// The name of its garbage collector.
    pub gc: Option<Box<[u8]>>,
}

/// The four kinds of global.
#[derive(Clone, Debug)]
pub enum GlobalKind {
    /// A variable.
    Variable(Variable),
    /// A function.
    Function(Function),
    /// Another name for a constant address.
    Alias(Value),
    /// A function that the given resolver picks at load time.
    IFunc(Value),
}

/// Anything that has a symbol.
#[derive(Clone, Debug)]
pub struct Global {
    /// Its name; empty for a numbered global such as `@0`. A leading byte 1 asks for no mangling.
    pub name: Box<[u8]>,
    /// What it is.
    pub kind: GlobalKind,
    /// The type of its contents: a function type for a function.
    pub value_type: Type,
    /// The address space that it lives in.
    pub address_space: u32,
    /// Its linkage.
    pub linkage: Linkage,
    /// Its visibility.
    pub visibility: Visibility,
    /// Whether it resolves within the linked object, as stated or as implied by linkage and visibility.
    pub dso_local: bool,
    /// Its DLL storage class.
    pub dll_storage: Option<DllStorage>,
    /// Where its address has no significance.
    pub unnamed_addr: Option<UnnamedAddr>,
    /// Its model, if it is thread-local.
    pub tls: Option<TlsModel>,
    /// The section that it asks for.
    pub section: Option<Box<[u8]>>,
    /// The loadable partition that it asks for.
    pub partition: Option<Box<[u8]>>,
    /// Its comdat.
    pub comdat: Option<ComdatId>,
    /// The alignment that it asks for.
    pub align: Option<Align>,
    /// Attached metadata. For a function with a body, only [`Body::function_attachments`] is complete.
    pub attachments: Vec<(MdKind, Md)>,
    /// Where it is declared.
    pub pos: Pos,
    /// Whether the optimiser has removed it. It is then a declaration that nothing names, and is not printed.
    pub is_removed: bool,
}

impl Global {
    /// Whether it has an attachment of this kind.
    pub fn has_attachment(&self, kind: MdKind) -> bool {
        self.attachments.iter().any(|&(found, _)| found == kind)
    }

    /// An external global with no other properties.
    pub fn new(name: &[u8], value_type: Type, kind: GlobalKind) -> Global {
        Global {
            name: name.into(),
            kind,
            value_type,
            address_space: 0,
            linkage: Linkage::External,
            visibility: Visibility::Default,
            dso_local: false,
            dll_storage: None,
            unnamed_addr: None,
            tls: None,
            section: None,
            partition: None,
            comdat: None,
            align: None,
            attachments: Vec::new(),
            pos: Pos::NONE,
            is_removed: false,
        }
    }

    /// The function, if it is one.
    #[inline]
    pub fn as_function(&self) -> Option<&Function> {
        if let GlobalKind::Function(function) = &self.kind { Some(function) } else { None }
    }

    /// The variable, if it is one.
    #[inline]
    pub fn as_variable(&self) -> Option<&Variable> {
        if let GlobalKind::Variable(variable) = &self.kind { Some(variable) } else { None }
    }

    /// Whether it has neither body nor initializer.
    pub fn is_declaration(&self) -> bool {
        match &self.kind {
            GlobalKind::Variable(variable) => variable.initializer.is_none(),
            GlobalKind::Function(function) => !function.defined,
            GlobalKind::Alias(_) | GlobalKind::IFunc(_) => false,
        }
    }

    /// Whether linkage and visibility alone make it resolve within the linked object.
    pub fn is_implicitly_dso_local(&self) -> bool {
        self.linkage.is_local() || (self.visibility != Visibility::Default && self.linkage != Linkage::ExternWeak)
    }
}

/// Everything in a module except the bodies of its functions.
#[derive(Clone, Debug, Default)]
pub struct Module {
    /// The name of the source file.
    pub source_filename: Option<Box<[u8]>>,
    /// The target triple; empty if there is none.
    pub triple: String,
    /// Assembly text outside any function. Each line ends with a newline.
    pub asm: Vec<u8>,
    /// Where the assembly text starts.
    pub asm_pos: Pos,
    /// The globals, in the order of the input.
    pub globals: PrimaryMap<GlobalId, Global>,
    /// The comdats.
    pub comdats: PrimaryMap<ComdatId, Comdat>,
    /// Named metadata, such as `llvm.module.flags`.
    pub named_metadata: Vec<(Box<[u8]>, Vec<Md>)>,
    pub(crate) layout: DataLayout,
    pub(crate) pool: Pool,
}

impl Module {
    /// A view for what belongs to no function.
    #[inline]
    pub fn view(&self) -> View<'_> {
        static NO_BODY: LazyLock<Body> = LazyLock::new(Body::default);
        View::new(self, &NO_BODY)
    }

    /// The place to add types, constants, attributes and metadata to the module.
    pub fn interner(&mut self) -> Interner<'_> {
        Interner::Module(self)
    }

    /// The data layout.
    #[inline]
    pub fn layout(&self) -> &DataLayout {
        &self.layout
    }

    /// The functions that have a body, in order.
    pub fn defined_functions(&self) -> impl Iterator<Item = GlobalId> {
        let is_defined = |global: &Global| global.as_function().is_some_and(|function| function.defined);
        self.globals.iter().filter(move |(_, global)| is_defined(global)).map(|(id, _)| id)
    }

    /// The global called `name`, by linear search.
    pub fn find_global(&self, name: &[u8]) -> Option<GlobalId> {
        self.globals.iter().find(|(_, global)| *global.name == *name).map(|(id, _)| id)
    }

    /// The operands of the named metadata `name`; empty if there is none.
    pub fn named(&self, name: &str) -> &[Md] {
        self.named_metadata.iter().find(|(found, _)| **found == *name.as_bytes()).map_or(&[], |(_, nodes)| nodes)
    }

    /// The key and value of each module flag.
    pub fn flags(&self) -> impl Iterator<Item = (&[u8], Md)> {
        let view = self.view();
        self.named("llvm.module.flags").iter().filter_map(move |&flag| match *view.md_tuple(flag) {
            [_behavior, key, value] => Some((view.md_string(key)?, value)),
            _ => None,
        })
    }

    /// The value of the module flag `key`.
    pub fn flag(&self, key: &str) -> Option<Md> {
        self.flags().find(|&(found, _)| found == key.as_bytes()).map(|(_, value)| value)
    }

    /// The value of a module flag that is a number.
    pub fn int_flag(&self, key: &str) -> Option<u64> {
        self.view().md_u64(self.flag(key)?)
    }

    /// Whether the module states the present version of debug information. Without that, the readers drop it all.
    pub fn has_debug_info(&self) -> bool {
        self.int_flag("Debug Info Version") == Some(3)
    }

    /// The value of a module flag that is a string.
    pub fn string_flag(&self, key: &str) -> Option<&[u8]> {
        self.view().md_string(self.flag(key)?)
    }
}

impl Index<GlobalId> for Module {
    type Output = Global;

    #[inline]
    fn index(&self, id: GlobalId) -> &Global {
        &self.globals[id]
    }
}

impl IndexMut<GlobalId> for Module {
    fn index_mut(&mut self, id: GlobalId) -> &mut Global {
        &mut self.globals[id]
    }
}
