//! The instructions that both instruction sets have.

macro_rules! ops {
    ($d:tt $($op:ident)*) => {
        /// An instruction that the shared patterns use: its 64-bit mnemonic, after a `V`.
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        #[expect(missing_docs, non_camel_case_types, reason = "they are named like the opcodes that they stand for")]
        pub enum Op {
            $($op),*
        }

        /// Defines a function with this name, from each [`Op`] to the opcode of the same name that is in scope.
        #[macro_export]
        macro_rules! neon_opcodes {
            ($d function:ident) => {
                pub fn $d function(op: extant_neon::Op) -> extant_mir::Opcode {
                    match op {
                        $(extant_neon::Op::$op => $op),*
                    }
                }
            };
        }
    };
}

ops! {$
    VABS VADD VADDHN VAND VBIC VBIC_IMM VBIF VBIT VBSL VCLZ VCMEQ VCMEQ_ZERO VCMGE VCMGE_ZERO VCMGT VCMGT_ZERO VCMHI
    VCMHS VCMLE_ZERO VCMLT_ZERO VCMTST VCNT VEOR VFABS VFADD VFCMEQ VFCMEQ_ZERO VFCMGE VFCMGE_ZERO VFCMGT VFCMGT_ZERO
    VFCMLE_ZERO VFCMLT_ZERO VFCVTL VFCVTN VFCVTZS VFCVTZU VFMAX VFMIN VFMLA VFMLA_LANE VFMLS VFMLS_LANE VFMUL
    VFMUL_LANE VFNEG VFSUB VMLA VMLA_LANE VMLS VMLS_LANE VMOVI VMOVI_FILLED VMUL VMUL_LANE VMVN VMVNI VMVNI_FILLED
    VNEG VORN VORR VORR_IMM VRSHRN VSABA VSABAL VSABD VSABDL VSADALP VSADDL VSADDLP VSADDW VSCVTF VSHADD VSHL VSHLL
    VSHRN VSMAX VSMIN VSMLAL VSMLAL_LANE VSMLSL VSMLSL_LANE VSMULL VSMULL_LANE VSQADD VSQSHRN VSQSHRUN VSQSUB VSQXTN
    VSQXTUN VSRHADD VSLI VSRI VSSHL VSSHLL VSSHR VSSRA VSSUBL VSSUBW VSUB VSUBHN VUABA VUABAL VUABD VUABDL VUADALP VUADDL
    VUADDLP VUADDW VUCVTF VUHADD VUMAX VUMIN VUMLAL VUMLAL_LANE VUMLSL VUMLSL_LANE VUMULL VUMULL_LANE VUQADD VUQSHRN
    VUQSUB VUQXTN VURHADD VUSHL VUSHLL VUSHR VUSRA VUSUBL VUSUBW VXTN
}
