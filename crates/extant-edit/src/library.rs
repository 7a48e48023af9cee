//! The functions of the C library that the optimiser knows by name.

use extant_ir::{Global, Type, View};

use crate::effects::{Effects, ModRef};

/// One of those functions, or a family of them.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Library {
    /// `memcpy`.
    Memcpy,
    /// `memmove`.
    Memmove,
    /// `memset`.
    Memset,
    /// `__memcpy_chk` and the like, which take the size of the destination last.
    CheckedMemcpy,
    /// `__memmove_chk`.
    CheckedMemmove,
    /// `__memset_chk`.
    CheckedMemset,
    /// `memcmp` or `bcmp`.
    Memcmp,
    /// `strlen`.
    Strlen,
    /// `strcmp`.
    Strcmp,
    /// `strncmp`.
    Strncmp,
    /// One that reads its arguments, and may return a pointer into the first.
    Search,
    /// `abs` or `labs`.
    Abs,
    /// `malloc` or `calloc`.
    Allocate,
    /// `free`.
    Free,
}

/// Each name, with the types of its result and its parameters: a pointer, an `int`, a word or `void`.
const KNOWN: &[(&str, &str, Library)] = &[
    ("__memcpy_chk", "pppww", Library::CheckedMemcpy),
    ("__memmove_chk", "pppww", Library::CheckedMemmove),
    ("__memset_chk", "ppiww", Library::CheckedMemset),
    ("abs", "ii", Library::Abs),
    ("bcmp", "ippw", Library::Memcmp),
    ("calloc", "pww", Library::Allocate),
    ("free", "vp", Library::Free),
    ("labs", "ww", Library::Abs),
    ("malloc", "pw", Library::Allocate),
    ("memchr", "ppiw", Library::Search),
    ("memcmp", "ippw", Library::Memcmp),
    ("memcpy", "pppw", Library::Memcpy),
    ("memmove", "pppw", Library::Memmove),
    ("memset", "ppiw", Library::Memset),
    ("strchr", "ppi", Library::Search),
    ("strcmp", "ipp", Library::Strcmp),
    ("strlen", "wp", Library::Strlen),
    ("strncmp", "ippw", Library::Strncmp),
    ("strrchr", "ppi", Library::Search),
    ("strstr", "ppp", Library::Search),
];

impl Library {
    /// What `global` is, if the module does not define it and gives it the library's type.
    pub fn of(view: View, global: &Global) -> Option<Library> {
        let index = KNOWN.binary_search_by_key(&&*global.name, |row| row.0.as_bytes()).ok()?;
        let (_, letters, library) = KNOWN[index];
        let ty = view.as_function_type(global.value_type).filter(|ty| !ty.variadic && global.is_declaration())?;
        let types = letters.bytes().map(|letter| match letter {
            b'p' => Type::PTR,
            b'i' => Type::I32,
            b'w' => Type::int(view.layout().pointer_bits()),
            _ => Type::VOID,
        });
        types.eq([ty.result].into_iter().chain(ty.params.iter().copied())).then_some(library)
    }

    /// What a call of it may do.
    pub fn effects(self) -> Effects {
        use Library::*;
        let mut effects = match self {
            Memcmp | Strlen | Strcmp | Strncmp | Search => Effects::on_arguments(ModRef::READ),
            Abs => Effects::on_arguments(ModRef::NONE),
            // These may set `errno`, so they count as writing anything.
            Allocate => Effects { allocates: true, may_unwind: false, may_diverge: false, ..Effects::default() },
            Free => Effects { inaccessible: ModRef::BOTH, ..Effects::on_arguments(ModRef::BOTH) },
            _ => Effects { may_unwind: false, ..Effects::default() },
        };
        if matches!(self, Memcmp | Strlen | Strcmp | Strncmp | Free) {
            (0..2).for_each(|index| effects.uncaptured.insert(index));
        }
        effects
    }
}
