//! Tests that need no reader. Those of `extant-read` cover the printer and the verifier on whole modules.

use crate::model::body::{Node, Notes};
use crate::*;

/// `i32 @f(i32 %0)`, with one empty block.
fn function() -> (Module, Body, Value) {
    let (mut module, mut body, word) = (Module::default(), Body::default(), Type::int(32));
    let ty = module.interner().ty(TypeKind::Function(FunctionType { result: word, params: &[word], variadic: false }));
    let kind = GlobalKind::Function(Function { defined: true, ..Function::default() });
    let id = module.globals.push(Global::new(b"f", ty, kind));
    body.start(&module, id);
    body.add_block();
    let param = body.params().next().unwrap();
    (module, body, param.into())
}

fn append(body: &mut Body, opcode: Opcode, ty: Type, operands: &[Value]) -> Inst {
    let inst = body.create(InstData::new(opcode, ty), operands);
    body.append(Block::ENTRY, inst);
    inst
}

/// Every pass walks these. One that grows slows them all, so change a size only on purpose.
#[test]
fn hot_records_keep_their_sizes() {
    assert_eq!([size_of::<Value>(), size_of::<Type>(), size_of::<Inst>()], [4, 4, 4]);
    assert_eq!([size_of::<InstData>(), size_of::<Node>(), size_of::<Notes>()], [16, 36, 32]);
}

#[test]
fn equal_constants_and_types_have_equal_handles() {
    let (mut module, mut body, _) = function();
    let (byte, wide) = (Type::int(8), Type::int(128));
    let shared = module.interner().int(wide, i64::MIN);
    let vector = module.interner().vector_type(byte, 4);
    let mut local = body.interner(&module);
    assert_eq!(local.int(wide, i64::MIN), shared);
    assert_eq!(local.wide_int(wide, &[1 << 63, u64::MAX]), shared);
    assert_ne!(local.wide_int(wide, &[1 << 63, 0]), shared);
    assert_eq!(local.int(byte, 255), local.int(byte, -1));
    assert_eq!(local.int(byte, 256), Value::zero(byte));
    assert_eq!(local.vector_type(byte, 4), vector);
    assert_ne!(local.vector_type(byte, 8), vector);
}

#[test]
fn integers_read_back_on_both_sides_of_the_inline_encoding() {
    let mut module = Module::default();
    for bits in [1, 7, 8, 16, 32, 33, 64] {
        for value in (0..64).flat_map(|shift| [1 << shift, !(-1 << shift), -1 << shift, !(1_i64 << shift)]) {
            let (constant, unused) = (module.interner().int(Type::int(bits), value), 64 - bits);
            assert_eq!(module.view().type_of(constant), Type::int(bits));
            assert_eq!(module.view().as_i64(constant), Some(value << unused >> unused), "i{bits} {value}");
            assert_eq!(module.view().as_u64(constant), Some((value as u64) << unused >> unused), "i{bits} {value}");
        }
    }
}

#[test]
fn structures_follow_the_data_layout() {
    let mut module = Module::default();
    let fields = [Type::int(8), Type::int(64), Type::pointer(0), Type::int(17)];
    let plain = module.interner().struct_type(&fields);
    let packed = module.interner().ty(TypeKind::Struct(StructType { fields: &fields, packed: true }));
    for (text, ty, offsets, size) in [
        ("e-i64:64", plain, [0, 8, 16, 24], 32),
        ("e-p:32:32-i64:32", plain, [0, 4, 12, 16], 20),
        ("e-p:32:32-i64:64", plain, [0, 8, 16, 20], 24),
        ("e-i64:64", packed, [0, 1, 9, 17], 21),
    ] {
        module.set_layout(DataLayout::parse(text).unwrap());
        assert_eq!((module.view().field_offsets(ty), module.view().alloc_size(ty)), (&offsets[..], size), "{text}");
    }
}

#[test]
fn a_bad_data_layout_names_its_item() {
    for item in ["i64:48", "p:0:8", "i32", "p:x"] {
        let error = DataLayout::parse(&format!("e-{item}")).err();
        assert_eq!(error, Some(format!("invalid item '{item}' in the data layout")));
    }
}

#[test]
fn floats_convert_only_if_exact() {
    assert_eq!(FloatKind::Half.exactly(65504.0), Some(0x7bff));
    assert_eq!(FloatKind::Half.exactly(65505.0), None);
    assert_eq!(FloatKind::BFloat.exactly(-2.0), Some(0xc000));
    assert_eq!(FloatKind::Float.exactly(0.1), None);
    assert_eq!(FloatKind::X86Fp80.exactly(1.0), Some(0x3fff_8000_0000_0000_0000));
    let signalling = 0x7f80_0001;
    assert_eq!(FloatKind::Float.exactly(f64::from_bits(floats::single_as_double(signalling))), Some(signalling.into()));
}

#[test]
fn edits_keep_both_directions_of_the_list() {
    let (_, mut body, x) = function();
    let [a, b, c, d] = [(); 4].map(|()| append(&mut body, Opcode::Add, Type::int(32), &[x, x]));
    body.move_before(a, d);
    body.erase(b);
    assert_eq!(body.block_of(b), None);
    body.prepend(Block::ENTRY, b);
    assert_eq!(body.insts(Block::ENTRY).collect::<Vec<_>>(), [b, d, a, c]);
    let backward = std::iter::successors(body.last_inst(Block::ENTRY), |&inst| body.previous_inst(inst));
    assert_eq!(backward.collect::<Vec<_>>(), [c, a, d, b]);
}

#[test]
fn a_longer_list_of_operands_leaves_its_neighbours_alone() {
    let (_, mut body, x) = function();
    let zero = Value::zero(Type::int(32));
    let [a, b] = [(); 2].map(|()| append(&mut body, Opcode::Add, Type::int(32), &[x, x]));
    body.set_operands(a, &[zero; 3]);
    assert_eq!((body.operands(a), body.operands(b)), (&[zero; 3][..], &[x, x][..]));
}

#[test]
fn the_verifier_refuses_a_use_before_its_definition_and_a_wrong_type() {
    let (module, mut body, x) = function();
    let sum = append(&mut body, Opcode::Add, Type::int(32), &[x, x]);
    let product = append(&mut body, Opcode::Mul, Type::int(32), &[sum.into(), x]);
    append(&mut body, Opcode::Ret, Type::VOID, &[product.into()]);
    let is_valid = |body: &Body| Verifier::default().verify(body.view(&module)).is_ok();
    assert!(is_valid(&body));
    assert!(
        print_function(body.view(&module)).contains("  %2 = add i32 %0, %0\n  %3 = mul i32 %2, %0\n  ret i32 %3\n")
    );
    body.move_before(sum, product);
    assert!(!is_valid(&body));
    body.move_before(product, sum);
    assert!(is_valid(&body));
    body.operands_mut(sum)[1] = Value::zero(Type::int(8));
    assert!(!is_valid(&body));
}
