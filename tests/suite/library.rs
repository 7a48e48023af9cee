//! The `extant` crate, as its users see it.

#![allow(unsafe_code, reason = "the tests run the code that they compile")]

use std::sync::atomic::{AtomicI32, Ordering};

use anyhow::{Context, Result, ensure};
use extant::builder::{
    Access, AtomicOp, Builder, Extension, Flags, FloatPredicate, Function, Linkage, Signature, Type, Value,
};
use extant::{Architecture, Compiled, Error, FileType, Host, Jit, Module, Options};
use libtest_mimic::Trial;

use crate::tools::{llvm, run, targets, trial};

pub fn trials() -> Vec<Trial> {
    type Test = fn() -> Result<()>;
    let tests: [(&str, Test); 9] = [
        ("built-code-runs", built_code_runs),
        ("mistakes-are-errors", mistakes_are_errors),
        ("random-calls-do-not-panic", random_calls_do_not_panic),
        ("function-types-are-checked", function_types_are_checked),
        ("signedness-is-checked", signedness_is_checked),
        ("optimiser-keeps-symbols", optimiser_keeps_symbols),
        ("drop-runs-destructors", drop_runs_destructors),
        ("panics-unwind", panics_unwind),
        ("threads-compile-at-once", threads_compile_at_once),
    ];
    let mut trials = Vec::from(tests.map(|(name, test)| trial(format!("library/{name}"), move |_| test())));
    trials.extend(targets().map(|target| {
        trial(format!("library/built-text-is-llvm/{}", target.name), |folder| {
            let (module, path) = (sampler(Builder::for_target("sampler", target.triple)?)?, folder.join("built.ll"));
            std::fs::write(&path, module.to_text()?)?;
            run(llvm("opt").args(["-passes=verify", "-disable-output"]).arg(path))?;
            let mut options = Options::default();
            options.file_type = FileType::Assembly;
            ensure!(String::from_utf8(module.compile(&options)?.into_bytes()?)?.contains("sampler:"));
            Ok(())
        })
    }));
    trials
}

const fn is_shareable<T: Send + Sync + std::fmt::Debug>() {}
const _: () = is_shareable::<(Builder, Module, Compiled, Options, Host, Jit, Error, Architecture)>();

fn jit(module: Module<'_>, host: &Host) -> Result<Jit, Error> {
    unsafe { module.jit(&Options::default(), host) }
}

fn jit_text(text: &str, host: &Host) -> Result<Jit, Error> {
    jit(Module::parse("test.ll", text.as_bytes())?, host)
}

/// Adds a function, and moves to its entry.
fn start(b: &mut Builder, name: &str, result: Type, params: &[Type]) -> Function {
    let function = b.add_function(name, &Signature::new(result, params), Linkage::External);
    let entry = b.append_block(function);
    b.position_at_end(entry);
    function
}

/// `sampler(which, out)` stores one result at `out`, with a part of the builder for each value of `which`.
fn sampler(mut b: Builder) -> Result<Module<'static>, Error> {
    let cases: [fn(&mut Builder) -> Value; 5] = [vectors, aggregates, atomics, floats, calls];
    let function = start(&mut b, "sampler", Type::VOID, &[Type::I32, Type::PTR]);
    let (which, out, entry) = (b.param(function, 0), b.param(function, 1), b.current_block());
    let mut targets = Vec::new();
    for (number, case) in (0..).zip(cases) {
        let block = b.append_block(function);
        targets.push((b.const_int(Type::I32, number), block));
        b.position_at_end(block);
        let (result, mut unaligned) = (case(&mut b), Access::default());
        unaligned.align = Some(1);
        b.store_with(result, out, unaligned);
        b.ret_void();
    }
    let never = b.append_block(function);
    b.position_at_end(never);
    b.unreachable();
    b.position_at_end(entry.expect("there was a block"));
    b.switch(which, never, &targets);
    b.finish()
}

fn vectors(b: &mut Builder) -> Value {
    let (narrow, wide) = (b.vector_type(Type::I8, 4), b.vector_type(Type::I32, 4));
    let lanes = [1, -2, 3, 4].map(|lane| b.const_int(Type::I8, lane));
    let (bytes, ten, three) = (b.const_aggregate(narrow, &lanes), b.const_int(wide, 10), b.const_int(Type::I32, 3));
    let words = b.sext(bytes, wide);
    let words = b.mul(words, ten);
    b.set_flags(words, Flags::NSW);
    let last = b.extract_element(words, three);
    let changed = b.insert_element(ten, last, three);
    let mixed = b.shuffle_vector(words, changed, &[1, 7]);
    b.call_intrinsic("llvm.vector.reduce.add.v2i32", Type::I32, &[mixed])
}

fn aggregates(b: &mut Builder) -> Value {
    let pair = b.struct_type(&[Type::I8, Type::I128]);
    let (poison, wide) = (b.const_poison(pair), b.const_int(Type::I128, -5i128 << 70));
    let (value, slot) = (b.insert_value(poison, wide, 1), b.alloca(pair));
    b.store(value, slot);
    let field = b.struct_gep(pair, slot, 1);
    let (loaded, seventy) = (b.load(Type::I128, field), b.const_int(Type::I128, 70));
    let high = b.ashr(loaded, seventy);
    b.trunc(high, Type::I32)
}

fn atomics(b: &mut Builder) -> Value {
    let [two, five, seven, nine] = [2, 5, 7, 9].map(|number| b.const_int(Type::I32, number));
    let counter = b.add_variable("counter", five, Linkage::External);
    b.atomic_rmw(AtomicOp::Add, counter, two, Ordering::Relaxed);
    b.fence(Ordering::SeqCst);
    let exchange = b.cmpxchg(counter, seven, nine, Ordering::AcqRel, Ordering::Acquire);
    b.extract_value(exchange, 0)
}

fn floats(b: &mut Builder) -> Value {
    let (x, y) = (b.const_float(Type::F32, 2.5), b.const_float(Type::F64, -4.0));
    let x = b.fpext(x, Type::F64);
    let (product, is_less) = (b.fmul(x, y), b.fcmp(FloatPredicate::Olt, y, x));
    let chosen = b.select(is_less, product, x);
    b.fptosi(chosen, Type::I32)
}

fn calls(b: &mut Builder) -> Value {
    let signature = Signature::new(Type::I32, &[Type::I8]).extend_param(0, Extension::Sign);
    let (abs, argument) = (b.add_function("abs", &signature, Linkage::External), b.const_int(Type::I8, -99));
    let table = b.add_constant("table", abs.address(), Linkage::Internal);
    let address = b.load(Type::PTR, table);
    b.call_indirect(&signature, address, &[argument])
}

fn built_code_runs() -> Result<()> {
    let jit = jit(sampler(Builder::for_host("sampler")?)?, &Host::default())?;
    let sampler: unsafe extern "C" fn(u32, *mut i32) = jit.function("sampler")?;
    let mut results = [0; 5];
    (0..).zip(&mut results).for_each(|(which, result)| unsafe { sampler(which, result) });
    ensure!(results == [20, -5, 7, -10, 99], "{results:?}");
    ensure!(unsafe { *jit.address("counter").context("it is external")?.cast::<i32>() } == 9);
    ensure!(jit.address("table").is_none() && jit.address("abs").is_none());
    Ok(())
}

fn mistakes_are_errors() -> Result<()> {
    type Mistake = fn(&mut Builder, Function, Value);
    let mistakes: [(&str, Mistake); 9] = [
        ("an operand has type 'ptr' where 'i32' is needed", |b, f, x| _ = b.add(x, f.address())),
        ("cannot convert 'i32' to 'i8'", |b, _, x| _ = b.zext(x, Type::I8)),
        ("from 1 to 65536 bits", |b, _, x| _ = b.zext(x, Type::int(u32::MAX))),
        ("has no parameter 1", |b, f, _| _ = b.param(f, 1)),
        ("`f` is already taken", |b, _, _| _ = b.declare_variable("f", Type::I8)),
        ("this block is left empty", |b, f, _| _ = b.append_block(f)),
        ("one terminator", |b, _, x| b.ret(x)),
        ("a value of @f is used in @g", |b, _, _| _ = start(b, "g", Type::I32, &[])),
        ("a value is another builder's", |b, _, _| _ = b.freeze(Builder::for_host("").unwrap().const_zero(Type::I8))),
    ];
    for (expected, mistake) in mistakes {
        let mut b = Builder::for_host("mistake")?;
        let function = start(&mut b, "f", Type::I32, &[Type::I32]);
        let x = b.param(function, 0);
        mistake(&mut b, function, x);
        b.ret(x);
        let shown = b.finish().err().with_context(|| format!("no error says {expected}"))?.to_string();
        ensure!(shown.contains(expected) && shown.contains(file!()), "{shown}");
    }
    Ok(())
}

fn random_call(b: &mut Builder, f: Function, ty: Type, [x, y, z]: [Value; 3], choice: u32) -> Value {
    let small = choice >> 8 & 3;
    match choice % 19 {
        0 => b.add(x, y),
        1 => b.fcmp(FloatPredicate::Une, x, y),
        2 => b.select(x, y, z),
        3 => b.bitcast(x, ty),
        4 => b.sext(x, ty),
        5 => b.load(ty, x),
        6 => b.gep(ty, x, &[y, z][..small as usize % 3]),
        7 => b.extract_value(x, small),
        8 => b.insert_value(x, y, small),
        9 => b.extract_element(x, y),
        10 => b.insert_element(x, y, z),
        11 => b.shuffle_vector(x, y, &[0, 9, 1][..small as usize]),
        12 => b.cmpxchg(x, y, z, Ordering::SeqCst, Ordering::Relaxed),
        13 => b.atomic_rmw(AtomicOp::Xchg, x, y, Ordering::Release),
        14 => b.call(f, &[x]),
        15 => b.call_intrinsic("llvm.ctpop", ty, &[x]),
        16 => b.const_aggregate(ty, &[x, y]),
        17 => b.const_int(ty, choice),
        _ => b.phi(ty),
    }
}

/// Most of these modules are wrong. Those that are not must compile.
fn random_calls_do_not_panic() -> Result<()> {
    let (mut random, mut accepted) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..3000 {
        let mut b = Builder::for_host("random")?;
        let (vector, empty, array) = (b.vector_type(Type::I32, 2), b.struct_type(&[]), b.array_type(Type::I32, 2));
        let types = [Type::I1, Type::I32, Type::F64, Type::PTR, vector, empty, array, Type::VOID];
        let f = start(&mut b, "f", Type::VOID, &types[..7]);
        let mut values: Vec<_> = (0..7).flat_map(|index| [b.param(f, index), b.const_zero(types[index])]).collect();
        for _ in 0..random.u32(1..3) {
            let operands = [(); 3].map(|()| values[random.usize(..values.len())]);
            values.push(random_call(&mut b, f, types[random.usize(..types.len())], operands, random.u32(..)));
        }
        b.ret_void();
        if let Ok(module) = b.finish() {
            let text = module.to_text()?;
            module.compile(&Options::default()).context(text)?;
            accepted += 1;
        }
    }
    ensure!(accepted > 50, "only {accepted} modules were right");
    Ok(())
}

fn function_types_are_checked() -> Result<()> {
    let text = "@v = global i8 0\ndefine i64 @f(i32 %x) { ret i64 1 }\ndefine i1 @dirty() { ret i1 true }";
    let jit = jit_text(text, &Host::default())?;
    ensure!(jit.function::<unsafe extern "C" fn(u32) -> usize>("f").is_ok());
    let wrong = jit.function::<unsafe extern "C" fn(i64) -> i64>("f").err().context("the parameter differs")?;
    ensure!(wrong.message().starts_with("`f` is `i64 (i32)`, not `unsafe extern"), "{wrong}");
    ensure!(jit.function::<unsafe extern "C" fn() -> bool>("dirty").is_err());
    ensure!(jit.function::<unsafe extern "C" fn()>("v").is_err());
    Ok(())
}

fn signedness_is_checked() -> Result<()> {
    let text = "
        @other = alias i32 (i8), ptr @signed
        define i32 @signed(i8 signext %x) { %wide = sext i8 %x to i32  ret i32 %wide }
        define void @unsigned(ptr %p, i16 zeroext %x) { ret void }
        define void @minus_one(i1 signext %x) { ret void }
        define signext i8 @either(i8 %x, i32 signext %y) { ret i8 %x }";
    let jit = jit_text(text, &Host::default())?;
    for name in ["signed", "other"] {
        ensure!(unsafe { jit.function::<unsafe extern "C" fn(i8) -> i32>(name)?(-56) } == -56);
        let wrong = jit.function::<unsafe extern "C" fn(u8) -> i32>(name).err().context("the signs differ")?;
        ensure!(wrong.message().starts_with(&format!("parameter 1 of `{name}` is `signext`")), "{wrong}");
    }
    ensure!(jit.function::<unsafe extern "C" fn(*const u8, u16)>("unsigned").is_ok());
    ensure!(jit.function::<unsafe extern "C" fn(*const u8, i16)>("unsigned").is_err());
    ensure!(jit.function::<unsafe extern "C" fn(bool)>("minus_one").is_err());
    ensure!(unsafe { jit.function::<unsafe extern "C" fn(u8, u32) -> u8>("either")?(200, 0) } == 200);
    Ok(())
}

/// Each function is unused, or is left unused by inlining.
fn optimiser_keeps_symbols() -> Result<()> {
    let linkages = ["", "hidden", "protected", "weak", "weak_odr", "linkonce", "linkonce_odr", "linkonce_odr hidden"];
    let mut text = String::new();
    for (n, linkage) in linkages.iter().enumerate() {
        text += &format!(
            "@variable{n} = {linkage} global i32 {n}
            @alias{n} = {linkage} alias i32 (), ptr @local{n}
            define internal i32 @local{n}() {{ ret i32 {n} }}
            define {linkage} i32 @unused{n}() {{ ret i32 {n} }}
            define {linkage} i32 @inlined{n}() alwaysinline {{ ret i32 {n} }}
            define i32 @caller{n}() {{ %result = call i32 @inlined{n}()  ret i32 %result }}\n"
        );
    }
    for optimizer in [extant::Optimizer::Off, extant::Optimizer::On] {
        let mut options = Options::default();
        options.optimizer = optimizer;
        let jit = unsafe { Module::parse("test.ll", text.as_bytes())?.jit(&options, &Host::default()) }?;
        for n in 0..linkages.len() {
            for name in ["alias", "unused", "inlined", "caller"] {
                let function: unsafe extern "C" fn() -> u32 = jit.function(&format!("{name}{n}"))?;
                ensure!(unsafe { function() } as usize == n);
            }
            let variable = jit.address(&format!("variable{n}")).with_context(|| format!("variable{n} is gone"))?;
            ensure!(unsafe { *variable.cast::<u32>() } as usize == n && jit.address(&format!("local{n}")).is_none());
        }
    }
    Ok(())
}

fn drop_runs_destructors() -> Result<()> {
    let text = "
        @log = external global i32
        @llvm.global_ctors = appending global [1 x {i32, ptr, ptr}] [{i32, ptr, ptr} {i32 1, ptr @first, ptr null}]
        @llvm.global_dtors = appending global [1 x {i32, ptr, ptr}] [{i32, ptr, ptr} {i32 1, ptr @third, ptr null}]
        declare i32 @atexit(ptr)
        define void @note(i32 %digit) {
          %old = load i32, ptr @log
          %shifted = mul i32 %old, 10
          %new = add i32 %shifted, %digit
          store i32 %new, ptr @log
          ret void
        }
        define void @first() { call void @note(i32 1)  call i32 @atexit(ptr @second)  ret void }
        define void @second() { call void @note(i32 2)  ret void }
        define void @third() { call void @note(i32 3)  ret void }";
    let log = AtomicI32::new(0);
    let jit = jit_text(text, Host::default().symbol("log", log.as_ptr()))?;
    ensure!(log.load(Ordering::Relaxed) == 1);
    drop(jit);
    ensure!(log.into_inner() == 123);
    Ok(())
}

/// The second round would read the first one's freed unwind table, if that were still registered.
fn panics_unwind() -> Result<()> {
    extern "C-unwind" fn fail(code: i32) {
        std::panic::resume_unwind(Box::new(code));
    }
    let text = "declare void @fail(i32)\ndefine i32 @f(i32 %x) { call void @fail(i32 %x)  ret i32 %x }";
    let mut host = Host::default();
    host.symbol("fail", fail as *const ());
    let jits = [jit_text(text, &host)?, jit_text(text, &host)?];
    for (code, jit) in (7..).zip(jits) {
        let f: unsafe extern "C-unwind" fn(i32) -> i32 = jit.function("f")?;
        let payload = std::panic::catch_unwind(|| unsafe { f(code) }).err().context("it must not return")?;
        ensure!(payload.downcast_ref() == Some(&code));
    }
    Ok(())
}

/// More modules have thread-local variables, in all, than a process has pthread keys.
fn threads_compile_at_once() -> Result<()> {
    let counter = |start: i32| {
        let body = "%old = load i32, ptr @n  %new = add i32 %old, 1  store i32 %new, ptr @n  ret i32 %new";
        jit_text(&format!("@n = thread_local global i32 {start}\ndefine i32 @next() {{ {body} }}"), &Host::default())
    };
    let next = |jit: &Jit| jit.function::<unsafe extern "C" fn() -> i32>("next").map(|next| unsafe { next() });
    let shared = counter(0)?;
    let work = || {
        for round in 1..=300 {
            ensure!(next(&counter(10 * round)?)? == 10 * round + 1 && next(&shared)? == round);
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        [(); 4].map(|()| scope.spawn(work)).into_iter().try_for_each(|t| t.join().expect("no panic"))
    })
}
