//! LLVM's ORC at `-O2`, through its C interface. Reading the IR and making the JIT are not timed.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::path::Path;
use std::ptr::null_mut;
use std::time::Instant;

use crate::Result;
use crate::cases::{Scan, report};

type Handle = *mut c_void;
type Text = *const c_char;

const LEVEL_DEFAULT: c_int = 2;
const RELOCATION_PIC: c_int = 2;
const MODEL_SMALL: c_int = 3;

#[link(name = "libLLVM.so.22.1", modifiers = "+verbatim")]
unsafe extern "C" {
    fn LLVMInitializeX86TargetInfo();
    fn LLVMInitializeX86Target();
    fn LLVMInitializeX86TargetMC();
    fn LLVMInitializeX86AsmPrinter();
    fn LLVMGetDefaultTargetTriple() -> Text;
    fn LLVMGetHostCPUName() -> Text;
    fn LLVMGetHostCPUFeatures() -> Text;
    fn LLVMGetTargetFromName(name: Text) -> Handle;
    fn LLVMCreateTargetMachine(
        t: Handle,
        triple: Text,
        cpu: Text,
        features: Text,
        level: c_int,
        relocation: c_int,
        model: c_int,
    ) -> Handle;
    fn LLVMCreatePassBuilderOptions() -> Handle;
    fn LLVMRunPasses(module: Handle, passes: Text, machine: Handle, options: Handle) -> Handle;
    fn LLVMContextCreate() -> Handle;
    fn LLVMCreateMemoryBufferWithMemoryRangeCopy(bytes: *const u8, length: usize, name: Text) -> Handle;
    fn LLVMParseIRInContext(context: Handle, buffer: Handle, module: &mut Handle, message: &mut Text) -> c_int;
    fn LLVMGetErrorMessage(error: Handle) -> Text;
    fn LLVMOrcCreateLLJIT(jit: &mut Handle, builder: Handle) -> Handle;
    fn LLVMOrcCreateNewThreadSafeContextFromLLVMContext(context: Handle) -> Handle;
    fn LLVMOrcCreateNewThreadSafeModule(module: Handle, context: Handle) -> Handle;
    fn LLVMOrcLLJITGetMainJITDylib(jit: Handle) -> Handle;
    fn LLVMOrcLLJITAddLLVMIRModule(jit: Handle, library: Handle, module: Handle) -> Handle;
    fn LLVMOrcLLJITLookup(jit: Handle, address: &mut u64, name: Text) -> Handle;
}

unsafe fn check(error: Handle) -> Result<()> {
    // SAFETY: it is one of LLVM's errors.
    if error.is_null() {
        Ok(())
    } else {
        Err(unsafe { CStr::from_ptr(LLVMGetErrorMessage(error)) }.to_string_lossy().into())
    }
}

pub fn run(files: &[String]) -> Result<()> {
    // SAFETY: the calls follow LLVM's headers. Nothing is freed before the process ends.
    unsafe {
        [LLVMInitializeX86TargetInfo, LLVMInitializeX86Target, LLVMInitializeX86TargetMC, LLVMInitializeX86AsmPrinter]
            .into_iter()
            .for_each(|initialize| initialize());
        let (target, triple) = (LLVMGetTargetFromName(c"x86-64".as_ptr()), LLVMGetDefaultTargetTriple());
        let (cpu, features, options) = (LLVMGetHostCPUName(), LLVMGetHostCPUFeatures(), LLVMCreatePassBuilderOptions());
        let machine =
            LLVMCreateTargetMachine(target, triple, cpu, features, LEVEL_DEFAULT, RELOCATION_PIC, MODEL_SMALL);
        for file in files {
            let (text, name) = (std::fs::read(file)?, CString::new(&**file)?);
            report(&Path::new(file).file_stem().unwrap_or_default().to_string_lossy(), || -> Result<_> {
                let (context, mut jit, mut module, mut address) = (LLVMContextCreate(), null_mut(), null_mut(), 0);
                check(LLVMOrcCreateLLJIT(&mut jit, null_mut()))?;
                let buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(text.as_ptr(), text.len(), name.as_ptr());
                if LLVMParseIRInContext(context, buffer, &mut module, &mut std::ptr::null()) != 0 {
                    return Err(format!("LLVM cannot read {file}").into());
                }
                let start = Instant::now();
                check(LLVMRunPasses(module, c"default<O2>".as_ptr(), machine, options))?;
                let module =
                    LLVMOrcCreateNewThreadSafeModule(module, LLVMOrcCreateNewThreadSafeContextFromLLVMContext(context));
                check(LLVMOrcLLJITAddLLVMIRModule(jit, LLVMOrcLLJITGetMainJITDylib(jit), module))?;
                check(LLVMOrcLLJITLookup(jit, &mut address, c"scan".as_ptr()))?;
                Ok((std::mem::transmute::<u64, Scan>(address), start.elapsed(), ()))
            })?;
        }
    }
    Ok(())
}
