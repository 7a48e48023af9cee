//! The engine, as its users see it. These tests start no other program, so `cargo xtask hosts` can run them under QEMU.

#![allow(unsafe_code, reason = "the tests run the code that they compile")]

use std::sync::atomic::{AtomicI32, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Barrier};
use std::thread;

use extant::builder::{Access, Builder, FunctionAttribute, Linkage, ParamAttribute, Signature, TailCall, Type};
use extant::{Engine, Error, FileType, Host, JitFunction, Module, ModuleId, Options};

type Number = unsafe extern "C" fn() -> i32;

fn engine_with(host: &Host) -> Engine {
    unsafe { Engine::new(&Options::default(), host) }.unwrap()
}

fn engine() -> Engine {
    engine_with(&Host::default())
}

fn parse(text: &str) -> Module<'_> {
    Module::parse("test.ll", text.as_bytes()).unwrap()
}

fn add(engine: &Engine, text: &str) -> ModuleId {
    unsafe { engine.add(parse(text)) }.unwrap_or_else(|error| panic!("{error}"))
}

fn call(engine: &Engine, name: &str) -> i32 {
    unsafe { engine.function::<Number>(name).unwrap_or_else(|error| panic!("{error}")).call() }
}

fn compiled(engine: &Engine) -> Vec<String> {
    let mut names: Vec<_> =
        engine.symbols().into_iter().filter(|each| each.is_function).map(|each| each.name).collect();
    names.sort();
    names
}

#[track_caller]
fn refuses<T: std::fmt::Debug>(outcome: Result<T, Error>, words: &str) {
    let shown = outcome.unwrap_err().to_string();
    assert!(shown.contains(words), "{shown}");
}

/// A function that gives `number`.
fn constant(name: &str, number: i32) -> String {
    format!("define i32 @{name}() {{ ret i32 {number} }}\n")
}

/// A function that gives 1 more than `callee`, which it declares.
fn caller(name: &str, callee: &str) -> String {
    format!(
        "declare i32 @{callee}()\ndefine i32 @{name}() {{ %x = call i32 @{callee}()  %y = add i32 %x, 1  ret i32 %y }}\n"
    )
}

/// A destructor that appends `digit` to the host's `log`.
fn destructor(digit: i32) -> String {
    format!(
        "@log = external global i32
        @llvm.global_dtors = appending global [1 x {{i32, ptr, ptr}}] [{{i32, ptr, ptr}} {{i32 1, ptr @end, ptr null}}]
        define internal void @end() {{
          %old = load i32, ptr @log  %ten = mul i32 %old, 10  %new = add i32 %ten, {digit}  store i32 %new, ptr @log
          ret void
        }}\n"
    )
}

const COUNT: &str = "{ %old = load i32, ptr @n  %new = add i32 %old, 1  store i32 %new, ptr @n  ret i32 %new }";

#[test]
fn a_module_lives_while_anything_needs_it() {
    let log = AtomicI32::new(0);
    let engine = engine_with(Host::default().symbol("log", log.as_ptr()));
    let first = add(&engine, &(constant("a", 5) + &destructor(1)));
    let second = add(&engine, &(caller("b", "a") + &destructor(2)));
    let b = engine.function::<Number>("b").unwrap();
    [first, second].into_iter().for_each(|id| engine.remove(id).unwrap());
    refuses(engine.remove(first), "no such module");
    refuses(engine.function::<Number>("a"), "exports no function `a`");
    add(&engine, &(constant("a", 0) + &destructor(3)));
    let copy: JitFunction<Number> = b.clone();
    drop((engine, b));
    assert_eq!((log.load(Relaxed), unsafe { copy.call() }), (3, 6));
    drop(copy);
    assert_eq!(log.into_inner(), 321);
}

#[test]
fn a_failure_leaves_the_engine_as_it_was() {
    let log = AtomicI32::new(0);
    let engine = engine_with(Host::default().symbol("log", log.as_ptr()));
    let first = add(&engine, &(constant("a", 5) + &destructor(1)));
    let before = engine.symbols();
    let good = caller("b", "a") + &destructor(2);
    refuses(unsafe { engine.add(parse(&(good.clone() + &caller("c", "absent")))) }, "undefined symbol `absent`");
    refuses(unsafe { engine.add_lazy(parse(&(good.clone() + &caller("c", "absent")))) }, "test.ll:");
    refuses(unsafe { engine.add(parse(&(good.clone() + "define i32 @c() { ret i64 0 }"))) }, "test.ll:");
    refuses(unsafe { engine.add(parse(&(constant("c", 1) + &constant("a", 1)))) }, "`a` is defined already");
    refuses(unsafe { engine.add_together([parse(&good), parse(&constant("b", 1))]) }, "`b` is defined twice");
    assert!(engine.symbols() == before && engine.address("b").is_err() && engine.address("c").is_err());
    engine.remove(first).unwrap();
    assert_eq!(log.load(Relaxed), 1);
}

#[test]
fn callers_follow_a_redefinition_even_as_they_run() {
    let engine = engine();
    add(&engine, &constant("rate", 0));
    add(&engine, &caller("ask", "rate"));
    unsafe { engine.add_lazy(parse(&caller("later", "rate"))) }.unwrap();
    let ask = engine.function::<Number>("ask").unwrap();
    thread::scope(|scope| {
        scope.spawn(|| {
            let mut last = 1;
            while last < 21 {
                let now = unsafe { ask.call() };
                assert!(std::mem::replace(&mut last, now) <= now);
            }
        });
        (1..=20).for_each(|number| _ = unsafe { engine.redefine(parse(&constant("rate", number))) }.unwrap());
    });
    assert_eq!(call(&engine, "later"), 21);
    refuses(unsafe { engine.redefine(parse("define i64 @rate() { ret i64 0 }")) }, "`rate` is `i32 ()`");
    add(&engine, "@v = global i32 0");
    refuses(unsafe { engine.redefine(parse("@v = global i32 1")) }, "is a variable");
}

#[test]
fn modules_that_need_each_other_are_freed_together() {
    let log = AtomicI32::new(0);
    let engine = engine_with(Host::default().symbol("log", log.as_ptr()));
    let old = add(&engine, &(constant("f", 0) + &destructor(1)));
    let user = add(&engine, &(caller("g", "f") + &constant("h", 7) + &destructor(2)));
    let new = unsafe { engine.redefine(parse(&(caller("f", "h") + &destructor(3)))) }.unwrap();
    [old, new].into_iter().for_each(|id| engine.remove(id).unwrap());
    assert_eq!((call(&engine, "g"), log.load(Relaxed)), (9, 0));
    engine.remove(user).unwrap();
    assert_eq!(log.load(Relaxed), 321);
}

#[test]
fn modules_share_weak_and_thread_local_variables() {
    for (definition, other) in [
        ("linkonce_odr global i32 0", "linkonce_odr global i32 0"),
        ("thread_local global i32 0", "external thread_local global i32"),
        ("weak thread_local global i32 0", "weak hidden thread_local global i32 0"),
    ] {
        let engine = engine();
        let first = add(&engine, &format!("@n = {definition}\ndefine i32 @a() {COUNT}"));
        add(&engine, &format!("@n = {other}\ndefine i32 @b() {COUNT}"));
        assert_eq!(["a", "b"].map(|name| call(&engine, name)), [1, 2]);
        engine.remove(first).unwrap();
        let elsewhere = thread::scope(|scope| scope.spawn(|| call(&engine, "b")).join().unwrap());
        assert_eq!(elsewhere, if definition.contains("thread_local") { 1 } else { 3 });
    }
}

#[test]
fn a_resolver_gives_symbols() {
    extern "C" fn eleven() -> i32 {
        11
    }
    let engine = engine_with(Host::default().resolver(|name| name.starts_with("host_").then_some(eleven as *const ())));
    add(&engine, &caller("f", "host_anything"));
    assert_eq!(call(&engine, "f"), 12);
}

#[test]
fn small_modules_share_pages_that_are_never_writable_code() {
    let engine = engine();
    (0..100).for_each(|n| _ = add(&engine, &constant(&format!("f{n}"), n)));
    let symbols = engine.symbols();
    assert!(symbols.iter().all(|each| engine.address(&each.name).unwrap() as usize == each.address && each.size > 0));
    let pages: std::collections::HashSet<_> = symbols.iter().map(|each| each.address / 4096).collect();
    assert!(symbols.len() == 100 && pages.len() <= 5 && (0..100).all(|n| call(&engine, &format!("f{n}")) == n));
    assert!(!std::fs::read_to_string("/proc/self/maps").unwrap().contains(" rwx"));
}

#[test]
fn threads_add_call_and_remove_at_once() {
    let engine = engine();
    add(&engine, &constant("base", 40));
    let work = |thread: i32| {
        for round in 0..25 {
            let name = format!("f{thread}");
            let id = add(&engine, &format!("@n = linkonce_odr global i32 0\n{}", caller(&name, "base")));
            assert_eq!(call(&engine, &name), 41, "round {round}");
            engine.remove(id).unwrap();
        }
    };
    thread::scope(|scope| (0..8).for_each(|thread| _ = scope.spawn(move || work(thread))));
    assert_eq!((compiled(&engine), engine.address("n").is_ok()), (vec!["base".to_owned()], false));
}

#[test]
fn a_lazy_function_is_compiled_once_and_gets_all_its_arguments() {
    type Mix = unsafe extern "C" fn(i64, f64, i64, f64, i64, f64, i64, i64, i64, i64, i64, f32) -> f64;
    let types = "i64 double i64 double i64 double i64 i64 i64 i64 i64 float".split(' ').enumerate();
    let params: Vec<_> = types.clone().map(|(n, ty)| format!("{ty} %p{n}")).collect();
    let step = |(n, ty): (usize, &str)| {
        let conversion = if ty == "i64" {
            "sitofp"
        } else if ty == "float" {
            "fpext"
        } else {
            "bitcast"
        };
        let sum = format!("%t{n} = call double @twice(double %s{n})  %s{} = fadd double %t{n}, %c{n}", n + 1);
        format!("%c{n} = {conversion} {ty} %p{n} to double  {sum}\n")
    };
    let text = format!(
        "@n = global i32 0
        @self = global ptr @count
        define internal double @twice(double %x) noinline {{ %y = fadd double %x, %x  ret double %y }}
        define double @mix({}) {{ %s0 = bitcast double 0.0 to double {} ret double %s12 }}
        define i32 @count() {COUNT}
        define ptr @own() {{ ret ptr @own }}
        define i32 @never() {{ ret i32 0 }}",
        params.join(", "),
        types.map(step).collect::<String>()
    );
    let (engine, barrier) = (engine(), Barrier::new(4));
    unsafe { engine.add_lazy(parse(&text)) }.unwrap();
    let mix = engine.function::<Mix>("mix").unwrap();
    assert!(compiled(&engine).is_empty());
    let expected = (1..=12).fold(0.0, |sum, n| 2.0 * sum + f64::from(n));
    let race = || {
        barrier.wait();
        assert_eq!(unsafe { mix.call(1, 2.0, 3, 4.0, 5, 6.0, 7, 8, 9, 10, 11, 12.0) }, expected);
    };
    thread::scope(|scope| (0..4).for_each(|_| _ = scope.spawn(race)));
    assert_eq!(compiled(&engine), ["mix", "twice"]);
    assert_eq!([call(&engine, "count"), call(&engine, "count")], [1, 2]);
    let [n, own, pointer, count] = ["n", "own", "self", "count"].map(|name| engine.address(name).unwrap());
    unsafe {
        assert_eq!((*n.cast::<i32>(), *pointer.cast::<*mut u8>()), (2, count));
        assert_eq!(engine.function::<unsafe extern "C" fn() -> *mut u8>("own").unwrap().call(), own);
    }
}

const RUNTIME: &str = "
    %pair = type { i8, i32 }
    @n = internal global i32 0
    @table = private constant [2 x %pair] [%pair { i8 1, i32 20 }, %pair { i8 3, i32 40 }]
    @labels = internal constant [1 x ptr] [ptr blockaddress(@jump, %there)]
    @other = alias i32 (), ptr @slow
    @llvm.global_ctors = appending global [1 x {i32, ptr, ptr}] [{i32, ptr, ptr} {i32 1, ptr @start, ptr null}]
    declare i32 @absent()
    define internal void @start() { store i32 100, ptr @n  ret void }
    define i32 @next() { %old = load i32, ptr @n  %new = add i32 %old, 1  store i32 %new, ptr @n  ret i32 %new }
    define i32 @second() { %p = getelementptr %pair, ptr @table, i32 1, i32 1  %x = load i32, ptr %p  ret i32 %x }
    define i32 @slow() noinline { %a = call i32 @next()  %b = call i32 @jump()  %c = add i32 %a, %b  ret i32 %c }
    define internal i32 @jump() { %to = load volatile ptr, ptr @labels  indirectbr ptr %to, [label %there]
      there: ret i32 1000 }
    define i32 @broken() noinline { %x = call i32 @absent()  ret i32 %x }";

#[test]
fn modules_inline_from_a_runtime_and_share_its_state() {
    let engine = engine();
    let runtime = unsafe { engine.add_runtime(parse(RUNTIME)) }.unwrap();
    add(
        &engine,
        &("@n = internal global i32 7\ndeclare i32 @slow()\n".to_owned()
            + &caller("a", "next")
            + &caller("b", "second")),
    );
    assert_eq!(compiled(&engine), ["a", "b", "start"]);
    assert_eq!(["a", "b"].map(|name| call(&engine, name)), [102, 41]);
    add(&engine, &(caller("c", "other") + &caller("d", "slow")));
    unsafe { engine.add_lazy(parse(&caller("e", "next"))) }.unwrap();
    assert_eq!(["c", "d", "e"].map(|name| call(&engine, name)), [1103, 1104, 105]);
    assert_eq!(compiled(&engine), ["a", "b", "c", "d", "e", "jump", "other", "slow", "start"]);
    refuses(unsafe { engine.add(parse(&caller("f", "broken"))) }, "declare i32 @absent()");
    refuses(unsafe { engine.redefine(parse(&constant("next", 0))) }, "inlined from a runtime");
    engine.remove(runtime).unwrap();
    assert_eq!(call(&engine, "a"), 106);
}

/// The host's `next` has a counter of its own, so the runtime's must not be inlined in its place.
#[test]
fn the_host_may_supply_a_runtimes_functions() {
    extern "C" fn minus_one() -> i32 {
        -1
    }
    let mut host = Host::default();
    ["next", "second"].into_iter().for_each(|name| _ = host.symbol(name, minus_one as *const ()));
    let engine = engine_with(&host);
    unsafe { engine.add_runtime(parse(RUNTIME)) }.unwrap();
    add(&engine, &(caller("a", "next") + &caller("b", "second")));
    assert_eq!(["a", "b", "second"].map(|name| call(&engine, name)), [0, 41, -1]);
}

fn cached(text: &str, change: impl FnOnce(&mut Options)) -> Vec<u8> {
    let mut options = Options::default();
    options.file_type = FileType::Jit;
    change(&mut options);
    parse(text).compile(&options).unwrap().into_bytes().unwrap()
}

#[test]
fn a_cached_object_loads_only_if_it_is_whole_and_for_this_machine() {
    let (engine, text) = (engine(), caller("f", "base"));
    add(&engine, &constant("base", 1));
    let object = cached(&text, |_| {});
    for index in 0..object.len() {
        let mut damaged = object.clone();
        damaged[index] ^= 1 << (index % 8);
        refuses(unsafe { engine.load(&damaged) }, "the object is");
        refuses(unsafe { engine.load(&object[..index]) }, "cut short");
    }
    refuses(unsafe { engine.load(&cached(&text, |options| options.file_type = FileType::Object)) }, "FileType::Jit");
    let other = if cfg!(target_arch = "aarch64") { "x86_64" } else { "aarch64" };
    refuses(
        unsafe { engine.load(&cached(&text, |options| options.triple = Some(other.into()))) },
        "cannot run code for",
    );
    unsafe { engine.load(&object) }.unwrap();
    assert_eq!(call(&engine, "f"), 2);
    refuses(engine.function::<unsafe extern "C" fn() -> i64>("f"), "`f` is `i32 ()`");
}

#[cfg(target_arch = "arm")]
unsafe extern "C" {
    safe fn getauxval(key: u32) -> u32;
}

/// `cargo xtask hosts` runs this on an AArch64 processor that lacks the feature.
#[test]
fn a_cached_object_needs_its_features() {
    let (feature, is_there) = std::cfg_select! {
        target_arch = "x86_64" => { ("sha", is_x86_feature_detected!("sha")) }
        target_arch = "aarch64" => { ("lse", std::arch::is_aarch64_feature_detected!("lse")) }
        target_arch = "riscv64" => { ("zbb", std::arch::is_riscv_feature_detected!("zbb")) }
        _ => { ("hwdiv-arm", getauxval(16) >> 17 & 1 != 0) }
    };
    let object = cached(&constant("f", 1), |options| options.features = vec![format!("+{feature}")]);
    let refusal = unsafe { engine().load(&object) }.err().map(|error| error.message().to_owned());
    assert_eq!(
        refusal,
        (!is_there).then(|| format!("the object needs the feature `{feature}`, which this processor lacks"))
    );
}

/// It holds `caller("f", "base")`, for the baseline of x86-64.
#[test]
fn an_object_of_version_1_still_loads() {
    let engine = engine();
    add(&engine, &constant("base", 1));
    let outcome = unsafe { engine.load(include_bytes!("files/run/version-1.jit")) }.map(|_| call(&engine, "f"));
    if cfg!(target_arch = "x86_64") { assert_eq!(outcome.unwrap(), 2) } else { refuses(outcome, "code for x86-64") }
}

fn start(b: &mut Builder, name: &str, signature: &Signature) -> extant::builder::Function {
    let function = b.add_function(name, signature, Linkage::External);
    let entry = b.append_block(function);
    b.position_at_end(entry);
    function
}

#[test]
fn a_built_function_cleans_up_after_a_panic() {
    extern "C-unwind" fn fail() {
        std::panic::resume_unwind(Box::new(7));
    }
    let (mut b, nothing) = (Builder::for_host("cleanup").unwrap(), Signature::new(Type::VOID, &[]));
    let [callee, routine] =
        ["fail", "__gcc_personality_v0"].map(|name| b.add_function(name, &nothing, Linkage::External));
    let [zero, one] = [0, 1].map(|number| b.const_int(Type::I32, number));
    let cleaned = b.add_variable("cleaned", zero, Linkage::Internal);
    b.set_thread_local(cleaned);
    let f = start(&mut b, "f", &nothing);
    let [normal, unwind] = [(); 2].map(|()| b.append_block(f));
    b.set_personality(f, routine);
    b.invoke(callee, &[], normal, unwind);
    b.position_at_end(normal);
    b.ret_void();
    b.position_at_end(unwind);
    let (exception, own) = (b.landing_pad(&[], true), b.thread_local_address(cleaned));
    b.store(one, own);
    b.resume(exception);
    start(&mut b, "was_cleaned", &Signature::new(Type::I32, &[]));
    let own = b.thread_local_address(cleaned);
    let value = b.load(Type::I32, own);
    b.ret(value);
    let engine = Arc::new(engine_with(Host::default().symbol("fail", fail as *const ())));
    unsafe { engine.add_lazy(b.finish().unwrap()) }.unwrap();
    let f = engine.function::<unsafe extern "C-unwind" fn()>("f").unwrap();
    let payload = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| unsafe { f.call() })).unwrap_err();
    assert_eq!((payload.downcast_ref(), call(&engine, "was_cleaned")), (Some(&7), 1));
    assert_eq!(thread::spawn(move || call(&engine, "was_cleaned")).join().unwrap(), 0);
}

/// Without tail calls, ten million of them would overflow the stack.
#[test]
fn built_calls_have_attributes_weights_and_tail_calls() {
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    let mut b = Builder::for_host("calls").unwrap();
    let packed = b.packed_struct_type(&[Type::I8, Type::I32]);
    assert_eq!((b.offset_of(packed, 1), b.size_of(packed), b.align_of(packed)), (1, 5, 1));
    let [zero, one, many] = [0, 1, 10_000_000].map(|number| b.const_int(Type::I32, number));
    let mut unaligned = Access::default();
    unaligned.align = Some(1);

    let down = start(&mut b, "down", &Signature::new(Type::I32, &[Type::I32]));
    b.set_source_location("down.q", 3, 1);
    let (n, [again, done]) = (b.param(down, 0), [(); 2].map(|()| b.append_block(down)));
    let is_zero = b.icmp(extant::builder::IntPredicate::Eq, n, zero);
    b.cond_br(is_zero, done, again);
    b.set_branch_weights(&[1, 1000]);
    b.position_at_end(again);
    b.set_source_location("included.q", 9, 2);
    let (counter, step) = (b.declare_variable("calls", Type::I8), b.const_int(Type::int(usize::BITS), 1));
    b.atomic_rmw(extant::builder::AtomicOp::Add, counter, step, Relaxed);
    let less = b.sub(n, one);
    let result = b.call(down, &[less]);
    b.set_tail_call(TailCall::MustTail);
    b.ret(result);
    b.position_at_end(done);
    b.ret(one);

    // It gives its argument's second field, and clears that in its own copy.
    let signature = Signature::new(Type::VOID, &[Type::PTR, Type::PTR])
        .param_attribute(0, ParamAttribute::StructReturn(Type::I32))
        .param_attribute(0, ParamAttribute::NoAlias)
        .param_attribute(1, ParamAttribute::ByVal(packed));
    let take = start(&mut b, "take", &signature);
    [FunctionAttribute::NoInline, FunctionAttribute::Cold].into_iter().for_each(|each| b.add_attribute(take, each));
    let [out, copy] = [0, 1].map(|index| b.param(take, index));
    let field = b.struct_gep(packed, copy, 1);
    let value = b.load_with(Type::I32, field, unaligned);
    b.store_with(zero, field, unaligned);
    b.store(value, out);
    b.ret_void();

    start(&mut b, "f", &Signature::new(Type::I32, &[]));
    let count = b.call(down, &[many]);
    let (record, out) = (b.array_alloca(packed, count), b.alloca(Type::I32));
    b.set_source_location("f.q", 1, 0);
    let field = b.struct_gep(packed, record, 1);
    b.store_with(many, field, unaligned);
    b.call(take, &[out, record]);
    let (taken, kept) = (b.load(Type::I32, out), b.load_with(Type::I32, field, unaligned));
    let sum = b.add(taken, kept);
    b.ret(sum);

    let module = b.finish().unwrap();
    let text = module.to_text().unwrap();
    for part in ["\"branch_weights\", i32 1, i32 1000", "noalias sret(i32)", "cold noinline", "line: 9, column: 2"] {
        assert!(text.contains(part), "{part} is not in\n{text}");
    }
    let engine = engine_with(Host::default().symbol("calls", CALLS.as_ptr()));
    unsafe { engine.add(module) }.unwrap();
    assert_eq!((call(&engine, "f"), CALLS.load(Relaxed)), (20_000_000, 10_000_000));
}
