//! Conditions, features, addresses and a few encodings. The suite checks each row of the tables with the assemblers.

use extant_asm::bytes_of_text;
use extant_mir::{Operand, Pred};
use extant_target::TargetRequest;

use crate::X86;
use crate::address::{Address, Reference};
use crate::cond::Cond;
use crate::features::{CPUS, Features};
use crate::registers::{R13, RAX};

fn consistent(features: Features, request: &str) -> Features {
    features.made_consistent(&TargetRequest { triple: "x86_64", cpu: "", features: request, abi: "" })
}

#[test]
fn inverting_a_predicate_inverts_its_condition() {
    for &pred in Pred::ALL {
        assert_eq!(Cond::of(pred.inverse()), Cond::of(pred).map(Cond::inverse), "{pred:?}");
        assert!(Cond::of(pred).or(Cond::of(pred.swapped())).is_some(), "{pred:?} has no test in either order");
    }
}

#[test]
fn a_feature_brings_those_below_it_and_goes_with_them() {
    let ssse3 = Features::BASE | Features::SSE3 | Features::SSSE3;
    assert_eq!(consistent(Features::BASE | Features::SSE41, ""), ssse3 | Features::SSE41);
    assert_eq!(consistent(Features::BASE | Features::FMA | Features::BMI, "-sse4.1"), ssse3 | Features::BMI);
    assert!(consistent(Features::BASE | Features::AVX2, "").contains(Features::AVX | Features::SSE42));
    assert!(consistent(Features::BASE, "+avx512bw").contains(Features::AVX512 | Features::AVX2 | Features::F16C));
    let without_avx2 = consistent(Features::BASE | Features::AVX512, "-avx2");
    assert!(without_avx2.contains(Features::FMA) && !without_avx2.intersects(Features::AVX2 | Features::AVX512));
}

#[test]
fn no_cpu_is_hidden_by_an_earlier_prefix() {
    for &(names, features) in CPUS.0 {
        assert_eq!(consistent(features, ""), features, "{names:?}");
        for name in names {
            assert_eq!(Features::of_cpu(name), Some(features), "{name}");
        }
    }
}

#[test]
fn an_address_survives_being_made_operands() {
    let full = Address { displacement: Operand::Imm(-8), is_in_thread: true, ..Address::indexed(RAX, R13, 3) };
    for address in [Address::ZERO, Address::at(RAX, 4), full, Address { reference: Reference::ThreadCall, ..full }] {
        assert_eq!(Address::read(&address.operands()), address);
    }
}

#[test]
fn the_special_cases_of_the_encoding() {
    let cases: [(&str, &[u8]); 9] = [
        // These bases need a SIB byte, or a displacement of zero.
        ("movl (%rsp), %eax", &[0x8b, 0x04, 0x24]),
        ("movl (%r12), %eax", &[0x41, 0x8b, 0x04, 0x24]),
        ("movl (%r13), %eax", &[0x41, 0x8b, 0x45, 0x00]),
        ("movl -128(%rax,%r9,8), %eax", &[0x42, 0x8b, 0x44, 0xc8, 0x80]),
        ("movl 128(%rax), %eax", &[0x8b, 0x80, 0x80, 0x00, 0x00, 0x00]),
        // Without an empty REX prefix it would be `%dh`.
        ("movb %sil, %al", &[0x40, 0x88, 0xf0]),
        ("addl $127, %eax", &[0x83, 0xc0, 0x7f]),
        ("addl $128, %eax", &[0x05, 0x80, 0x00, 0x00, 0x00]),
        ("shlq $1, %rcx", &[0x48, 0xd1, 0xe1]),
    ];
    for (text, bytes) in cases {
        assert_eq!(bytes_of_text(text, &X86 { features: Features::BASE }).ok().as_deref(), Some(bytes), "{text}");
    }
}
