//! Attributes of functions, results, parameters and variables.

use crate::model::pool::{Slot, Span};
use crate::{Align, Interner, Type, Value, View};

keywords! {
    /// An attribute that is a keyword, in the order in which LLVM prints them.
    Attr {
        AllocAlign = "allocalign", AllocPtr = "allocptr", AlwaysInline = "alwaysinline", Builtin = "builtin",
        Cold = "cold", Convergent = "convergent", CoroOnlyDestroyWhenComplete = "coro_only_destroy_when_complete",
        CoroElideSafe = "coro_elide_safe", DeadOnReturn = "dead_on_return", DeadOnUnwind = "dead_on_unwind",
        DisableSanitizerInstrumentation = "disable_sanitizer_instrumentation",
        FnRetThunkExtern = "fn_ret_thunk_extern", Hot = "hot", HybridPatchable = "hybrid_patchable",
        ImmArg = "immarg", InReg = "inreg", InlineHint = "inlinehint", JumpTable = "jumptable", MinSize = "minsize",
        MustProgress = "mustprogress", Naked = "naked", Nest = "nest", NoAlias = "noalias", NoBuiltin = "nobuiltin",
        NoCallback = "nocallback", NoCfCheck = "nocf_check", NoCreateUndefOrPoison = "nocreateundeforpoison",
        NoDivergenceSource = "nodivergencesource", NoDuplicate = "noduplicate", NoExt = "noext", NoFree = "nofree",
        NoImplicitFloat = "noimplicitfloat", NoInline = "noinline", NoMerge = "nomerge", NoProfile = "noprofile",
        NoRecurse = "norecurse", NoRedZone = "noredzone", NoReturn = "noreturn",
        NoSanitizeBounds = "nosanitize_bounds", NoSanitizeCoverage = "nosanitize_coverage", NoSync = "nosync",
        NoUndef = "noundef", NoUnwind = "nounwind", NonLazyBind = "nonlazybind", NonNull = "nonnull",
        NullPointerIsValid = "null_pointer_is_valid", OptForFuzzing = "optforfuzzing", OptDebug = "optdebug",
        OptSize = "optsize", OptNone = "optnone", PresplitCoroutine = "presplitcoroutine", ReadNone = "readnone",
        ReadOnly = "readonly", Returned = "returned", ReturnsTwice = "returns_twice", SignExt = "signext",
        SafeStack = "safestack", SanitizeAddress = "sanitize_address", SanitizeAllocToken = "sanitize_alloc_token",
        SanitizeHwAddress = "sanitize_hwaddress", SanitizeMemTag = "sanitize_memtag",
        SanitizeMemory = "sanitize_memory", SanitizeNumericalStability = "sanitize_numerical_stability",
        SanitizeRealtime = "sanitize_realtime", SanitizeRealtimeBlocking = "sanitize_realtime_blocking",
        SanitizeThread = "sanitize_thread", SanitizeType = "sanitize_type", ShadowCallStack = "shadowcallstack",
        SkipProfile = "skipprofile", Speculatable = "speculatable",
        SpeculativeLoadHardening = "speculative_load_hardening", Ssp = "ssp", SspReq = "sspreq",
        SspStrong = "sspstrong", StrictFp = "strictfp", SwiftAsync = "swiftasync", SwiftError = "swifterror",
        SwiftSelf = "swiftself", WillReturn = "willreturn", Writable = "writable", WriteOnly = "writeonly",
        ZeroExt = "zeroext",

        ByRef = "byref", ByVal = "byval", ElementType = "elementtype", InAlloca = "inalloca",
        Preallocated = "preallocated", StructRet = "sret",

        Align = "align", AllocKind = "allockind", AllocSize = "allocsize", Captures = "captures",
        Dereferenceable = "dereferenceable", DereferenceableOrNull = "dereferenceable_or_null", Memory = "memory",
        NoFpClass = "nofpclass", AlignStack = "alignstack",
        /// is 1 for synchronous tables and 2 for asynchronous ones.
        UwTable = "uwtable",
        VScaleRange = "vscale_range",

        Range = "range",
        /// appears once for each of its ranges.
        Initializes = "initializes",
    }
}

impl Attr {
    /// Whether it carries an [`AttrValue::Type`].
    pub fn has_type(self) -> bool {
        (Attr::ByRef..=Attr::StructRet).contains(&self)
    }

    /// Whether it carries an [`AttrValue::Int`].
    pub fn has_int(self) -> bool {
        (Attr::Align..=Attr::VScaleRange).contains(&self)
    }

    #[inline]
    fn bit(self) -> u128 {
        1 << self as u32
    }
}

/// The argument of an attribute.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AttrValue {
    /// A number of bytes, or a set of flags as LLVM 22's bitcode encodes it.
    Int(u64),
    /// The type that a pointer points to.
    Type(Type),
    /// A half-open range between two integer constants, which may wrap.
    Range(Value, Value),
}

/// The handle of an [`AttrSet`]. Equal sets may have different handles. The default is the empty set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct AttrSetId(pub(crate) Option<Slot>);

/// The attributes of a function or a call. Look them up through [`View`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Attributes {
    /// Those of the function as a whole.
    pub function: AttrSetId,
    /// Those of the result.
    pub result: AttrSetId,
    params: Span<AttrSetId>,
    pool: Slot,
}

#[derive(Clone, Copy, Debug)]
struct StoredSet {
    present: u128,
    values: Span<(Attr, AttrValue)>,
    strings: Span<(Span<u8>, Span<u8>)>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct AttrTable {
    sets: Vec<StoredSet>,
    values: Vec<(Attr, AttrValue)>,
    strings: Vec<(Span<u8>, Span<u8>)>,
    params: Vec<AttrSetId>,
}

impl AttrTable {
    pub fn clear(&mut self) {
        self.sets.clear();
        self.values.clear();
        self.strings.clear();
        self.params.clear();
    }
}

/// The attributes of one thing.
#[derive(Clone, Copy, Debug, Default)]
pub struct AttrSet<'a> {
    present: u128,
    values: &'a [(Attr, AttrValue)],
    strings: &'a [(Span<u8>, Span<u8>)],
    bytes: &'a [u8],
}

impl<'a> AttrSet<'a> {
    /// Whether there are no attributes of any kind.
    pub fn is_empty(self) -> bool {
        self.present == 0 && self.strings.is_empty()
    }

    /// Whether `attr` is present.
    #[inline]
    pub fn has(self, attr: Attr) -> bool {
        self.present & attr.bit() != 0
    }

    /// The arguments of `attr`. Only `initializes` has more than one.
    pub fn values(self, attr: Attr) -> impl Iterator<Item = AttrValue> + use<'a> {
        self.values.iter().filter(move |(kind, _)| *kind == attr).map(|&(_, value)| value)
    }

    /// The number that `attr` carries.
    pub fn int(self, attr: Attr) -> Option<u64> {
        if let AttrValue::Int(value) = self.values(attr).next()? { Some(value) } else { None }
    }

    /// The type that `attr` carries.
    pub fn ty(self, attr: Attr) -> Option<Type> {
        if let AttrValue::Type(ty) = self.values(attr).next()? { Some(ty) } else { None }
    }

    /// The value of `align`.
    pub fn align(self) -> Option<Align> {
        Align::from_bytes(self.int(Attr::Align)?)
    }

    /// The bounds of `range`.
    pub fn range(self) -> Option<(Value, Value)> {
        if let AttrValue::Range(low, high) = self.values(Attr::Range).next()? { Some((low, high)) } else { None }
    }

    /// Whether `memory` allows reading anything, and writing anything.
    pub fn memory_effects(self) -> (bool, bool) {
        // Each kind of location has two bits: may read, then may write.
        self.int(Attr::Memory).map_or((true, true), |bits| (bits & 0x5555_5555 != 0, bits & 0xAAAA_AAAA != 0))
    }

    /// The value of the string attribute `key`; empty if it is present without one.
    pub fn string(self, key: &str) -> Option<&'a [u8]> {
        self.strings().find(|&(found, _)| found == key.as_bytes()).map(|(_, value)| value)
    }

    /// The keyword attributes that are present, in order.
    pub fn keywords(self) -> impl Iterator<Item = Attr> + use<> {
        let rest = std::iter::successors(Some(self.present), |bits| Some(bits & bits.wrapping_sub(1)));
        rest.map_while(|bits| Attr::ALL.get(bits.trailing_zeros() as usize).copied())
    }

    /// The string attributes, in order of their keys.
    pub fn strings(self) -> impl Iterator<Item = (&'a [u8], &'a [u8])> + use<'a> {
        self.strings.iter().map(move |&(key, value)| (key.of(self.bytes), value.of(self.bytes)))
    }
}

/// An attribute set under construction. A later value of an attribute replaces an earlier one.
#[derive(Clone, Debug, Default)]
pub struct AttrBuilder {
    present: u128,
    values: Vec<(Attr, AttrValue)>,
    strings: Vec<(Span<u8>, Span<u8>)>,
    bytes: Vec<u8>,
}

impl AttrBuilder {
    /// Whether nothing has been added.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.present == 0 && self.strings.is_empty()
    }

    /// What has been added so far.
    pub fn as_set(&self) -> AttrSet<'_> {
        AttrSet { present: self.present, values: &self.values, strings: &self.strings, bytes: &self.bytes }
    }

    /// Adds an attribute that has no argument.
    #[inline]
    pub fn add(&mut self, attr: Attr) {
        self.present |= attr.bit();
    }

    /// Adds an attribute with its argument.
    pub fn add_value(&mut self, attr: Attr, value: AttrValue) {
        if attr != Attr::Initializes {
            self.remove(attr);
        }
        self.add(attr);
        self.values.push((attr, value));
    }

    /// Adds a string attribute.
    pub fn add_string(&mut self, key: &[u8], value: &[u8]) {
        self.strings.push((Span::push(&mut self.bytes, key), Span::push(&mut self.bytes, value)));
    }

    /// Adds all of `set`.
    pub fn add_all(&mut self, set: AttrSet) {
        set.values.iter().for_each(|&(attr, value)| self.add_value(attr, value));
        set.strings().for_each(|(key, value)| self.add_string(key, value));
        self.present |= set.present;
    }

    /// The same for a set from other tables, whose values `map` translates.
    pub fn add_mapped(&mut self, set: AttrSet, mut map: impl FnMut(AttrValue) -> AttrValue) {
        set.strings().for_each(|(key, value)| self.add_string(key, value));
        for attr in set.keywords() {
            self.add(attr);
            set.values(attr).for_each(|value| self.add_value(attr, map(value)));
        }
    }

    /// Takes `attr` out, and says whether it was there.
    pub fn remove(&mut self, attr: Attr) -> bool {
        let was_present = self.present & attr.bit() != 0;
        if was_present {
            self.present &= !attr.bit();
            self.values.retain(|&(kind, _)| kind != attr);
        }
        was_present
    }

    /// Takes everything out.
    pub fn clear(&mut self) {
        self.present = 0;
        self.values.clear();
        self.strings.clear();
        self.bytes.clear();
    }
}

impl<'a> View<'a> {
    /// The set behind a handle.
    #[inline]
    pub fn attrs(self, id: AttrSetId) -> AttrSet<'a> {
        let Some(slot) = id.0 else { return AttrSet::default() };
        let pool = self.pool(slot);
        let table = &pool.attributes;
        let StoredSet { present, values, strings } = table.sets[slot.index()];
        AttrSet { present, values: values.of(&table.values), strings: strings.of(&table.strings), bytes: &pool.bytes }
    }

    /// The sets of the parameters. The list may stop short where the rest are empty.
    #[inline]
    pub fn param_attr_ids(self, attributes: Attributes) -> &'a [AttrSetId] {
        attributes.params.of(&self.pool(attributes.pool).attributes.params)
    }

    /// The attributes of parameter `index`.
    #[inline]
    pub fn param_attrs(self, attributes: Attributes, index: usize) -> AttrSet<'a> {
        self.attrs(self.param_attr_ids(attributes).get(index).copied().unwrap_or_default())
    }
}

impl crate::Module {
    /// Whether any attribute set in the module's own table has `attr`. That includes each group.
    pub fn mentions_attribute(&self, attr: Attr) -> bool {
        self.pool.attributes.sets.iter().any(|set| set.present & attr.bit() != 0)
    }
}

impl Interner<'_> {
    /// Stores the set that `builder` holds, and empties the builder.
    #[inline]
    pub fn attr_set(&mut self, builder: &mut AttrBuilder) -> AttrSetId {
        if builder.is_empty() {
            return AttrSetId::default();
        }
        let (pool, local) = self.own();
        let table = &mut pool.attributes;
        let AttrBuilder { present, values, strings, bytes } = builder;
        let first_string = table.strings.len();
        if !strings.is_empty() {
            // Reversed, so that the last value of each key is the one that stays.
            strings.reverse();
            strings.sort_by_key(|(key, _)| key.of(bytes));
            strings.dedup_by_key(|(key, _)| key.of(bytes));
            let mut copy = |text: Span<u8>| Span::push(&mut pool.bytes, text.of(bytes));
            table.strings.extend(strings.iter().map(|&(key, value)| (copy(key), copy(value))));
        }
        let (values, strings) = (Span::push(&mut table.values, values), Span::since(&table.strings, first_string));
        table.sets.push(StoredSet { present: *present, values, strings });
        builder.clear();
        AttrSetId(Some(Slot::new(table.sets.len() - 1, local)))
    }

    /// The attributes of a function or a call.
    #[inline]
    pub fn attributes(&mut self, function: AttrSetId, result: AttrSetId, params: &[AttrSetId]) -> Attributes {
        let (pool, local) = self.own();
        Attributes {
            function,
            result,
            params: Span::push(&mut pool.attributes.params, params),
            pool: Slot::new(0, local),
        }
    }
}
