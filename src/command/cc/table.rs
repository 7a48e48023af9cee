//! What becomes of each option of `clang -cc1`. One that is not here is refused.

use rustc_hash::FxHashMap;

use self::Support::{Harmless, Honoured, InFrontEnd, Refused};

/// What becomes of an option.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Support {
    /// extant does as it asks, or refuses the values for which it cannot.
    Honoured,
    /// LLVM's back end acts on it, but ignoring it changes neither behaviour nor protection.
    Harmless,
    /// It is an error.
    Refused,
    /// clang acts on it. Whatever it asks of the back end is in the IR, where it is honoured or refused.
    InFrontEnd,
}

/// An option of a job.
pub struct Argument<'a> {
    /// As it was written, with a value that is joined to it.
    pub word: &'a str,
    /// The next word, if that is its value.
    pub value: Option<&'a str>,
    /// None if the option is not known.
    pub support: Option<Support>,
}

/// The options among `words`. As in clang, the longest name that fits counts, with one dash or two.
pub fn parse<'a>(words: impl IntoIterator<Item = &'a str>) -> Vec<Argument<'a>> {
    let (mut whole, mut starts) = (FxHashMap::default(), FxHashMap::default());
    for (support, entries) in TABLE {
        for entry in entries.split_ascii_whitespace().map(|entry| entry.trim_start_matches('-')) {
            let name = entry.trim_end_matches(':');
            let names = if name.ends_with(['=', '*']) { &mut starts } else { &mut whole };
            names.insert(name.trim_end_matches('*'), (*support, entry.ends_with(':')));
        }
    }
    let (mut words, mut arguments) = (words.into_iter(), Vec::new());
    while let Some(word) = words.find(|word| word.starts_with('-') && *word != "-") {
        let name = word.trim_start_matches('-');
        let found = whole.get(name).or_else(|| (1..=name.len()).rev().find_map(|end| starts.get(name.get(..end)?)));
        let value = found.filter(|&&(_, takes_next)| takes_next).and_then(|_| words.next());
        arguments.push(Argument { word, value, support: found.map(|&(support, _)| support) });
    }
    arguments
}

/// The options of clang 22. After `=` or `*` the word may go on, and after `:` the next word is the value.
#[rustfmt::skip]
const TABLE: &[(Support, &str)] = &[
    // What to make, and for what.
    (Honoured, "
        -O* -O -S -emit-obj -o: -x: -triple: -triple= -target-abi: -target-cpu: -target-feature: -mfloat-abi:
        -mrelocation-model: -exception-model: -exception-model=
    "),
    // How to make it.
    (Honoured, "
        -compress-debug-sections -compress-debug-sections= -enable-tlsdesc -falign-loops= -fdata-sections
        -fforce-dwarf-frame -ffunction-sections -fno-unique-section-names -mrelax-relocations=no
        -split-dwarf-output: -stack-usage-file:
    "),
    // Warnings, some of which are the back end's.
    (Honoured, "
        -W* -w --no-warnings
    "),
    // They change how the code is linked or run.
    (Refused, "
        -femulated-tls -fjmc -fno-use-init-array -fno-zero-initialized-in-bss -fropi -frwpi -mtls-size=
    "),
    // They ask for sections or files that extant does not write.
    (Refused, "
        --gsframe -fbasic-block-address-map -fbasic-block-sections= -fembed-bitcode= -fexperimental-call-graph-section
        -fpartition-static-data-sections -fsplit-machine-functions -fstack-size-section
    "),
    // It could ask for anything.
    (Refused, "
        -mllvm:
    "),
    // They ask for what is done anyway.
    (Harmless, "
        -fbasic-block-sections=none -fembed-bitcode=off -fdwarf2-cfi-asm -fno-fat-lto-objects -gdwarf32 -mnoexecstack
    "),
    // They only make the code or the object smaller or faster, or let the linker do so.
    (Harmless, "
        --crel -faddrsig -ffat-lto-objects -split-dwarf-file:
        -fseparate-named-sections -fveclib= -mglobal-merge -mno-global-merge -mmapsyms=implicit
        -mno-outline -moutline -mrelax-all -msse2avx -mthread-model: -tune-cpu:
    "),
    // Liberties with floats, which are not taken beyond what the IR says.
    (Harmless, "
        -ffp-contract= -menable-no-infs -menable-no-nans -mlimit-float-precision:
    "),
    // They choose among names of library routines. The C library's are called, which every choice allows.
    (Harmless, "
        -meabi:
    "),
    // They are about LLVM's assembler and the look of its text. extant's has no warnings, and its text suits GNU `as`.
    (Harmless, "
        --output-asm-variant= -as-secure-log-file: -fbinutils-version= -fintegrated-as -fno-dwarf-directory-asm
        -fno-integrated-as -fno-preserve-as-comments -fno-verbose-asm -fverbose-asm -massembler-fatal-warnings
        -massembler-no-warn -msave-temp-labels -no-integrated-as
    "),
    // They tune debug information, or add indexes and hints that a debugger does without.
    (Harmless, "
        -debug-info-macro -debugger-tuning= -fdebug-ranges-base-address -gcall-site-info -ggnu-pubnames
        -gkey-instructions -gno-call-site-info -gpubnames -gstrict-dwarf
    "),
    // They report on LLVM's own passes, or check them.
    (Harmless, "
        -R* -disable-llvm-verifier -ftime-report* -ftime-trace* -llvm-verify-each -mdebug-pass: -opt-record-file:
        -opt-record-format: -opt-record-passes: -stats-file*
    "),
    // They only qualify something that is refused.
    (Harmless, "
        -fno-xray-function-index -fswift-async-fp= -funique-basic-block-section-names
    "),
    // They are for other systems and processors.
    (Harmless, "
        -femit-compact-unwind-non-canonical -femit-dwarf-unwind= -fms-hotpatch -mabi= -mignore-xcoff-visibility
        -mincremental-linker-compatible -mno-type-check -mregnames -mxcoff-roptr -object-file-name: -object-file-name=
    "),
    // Whole families.
    (InFrontEnd, "
        -analyze* -ast-* -cl-* -code-completion-* -dump-* -emit-* -fallow-* -fapinotes* -fatomic-* -fconstexpr-*
        -fcoverage-* -fcuda-* -fdebugger-* -fdiagnostics-* -fdump-* -fexperimental-sanitize-* -fgpu-* -fhip-*
        -finstrument-* -fix* -flto* -fmemory-profile* -fmodule* -fno-builtin* -fno-diagnostics-* -fno-experimental-*
        -fno-modules-* -fno-objc-* -fno-openmp* -fno-sanitize* -fobjc-* -foffload-* -fopenmp*
        -fpatchable-function-entry* -fpch-* -fprofile-* -fptrauth-* -fsanitize* -fstrict-* -ftrivial-auto-var-init*
        -fvisibility* -fxray-* -gcodeview* -mlong-double-* -mstack-protector-guard* -mvscale-* -pch-* -print-*
        -rewrite-* -verify* -mlarge-data-threshold=
    "),
    // The rest.
    (InFrontEnd, "
        -add-plugin: -analyze-function: -analyzer-checker: -analyzer-config: -analyzer-config-compatibility-mode:
        -analyzer-constraints: -analyzer-disable-checker: -analyzer-dump-egraph: -analyzer-inline-max-stack-depth:
        -analyzer-inlining-mode: -analyzer-max-loop: -analyzer-output: -analyzer-purge: -ast-dump-filter: -ast-merge:
        -aux-target-cpu: -aux-target-feature: -aux-triple: -building-pch-with-obj -C -c-isystem: -CC -cc1 -cc1as
        -cfg-add-implicit-dtors -cfguard -cfguard-no-checks -chain-include: -clangir-disable-passes
        -clangir-disable-verifier -clear-ast-before-backend -code-completion-at: -compiler-options-dump -complex-range=
        -coverage-data-file= -coverage-notes-file= -coverage-version= -cuid= -cxx-isystem: -cxx-isystem* -D: -D*
        -darwin-target-variant-sdk-version= -darwin-target-variant-triple: -dD -dE -debug-forward-template-params
        -debug-info-kind= -debug-info-macro-expansion-loc -default-function-attr: -dependency-dot: -dependency-file:
        --dependent-lib= -detailed-preprocessing-record -dI -diagnostic-log-file: -disable-free
        -disable-lifetime-markers -disable-llvm-optzns -disable-llvm-passes -disable-O0-optnone
        -disable-objc-default-synthesize-properties -disable-pragma-debug-crash -disable-red-zone -discard-value-names
        -dM -dumpdir: -dwarf-debug-flags: -dwarf-explicit-import -dwarf-ext-refs -dwarf-version= -E -ehcontguard
        --embed-dir= --emit-extension-symbol-graphs --emit-sgf-symbol-labels-for-testing -enable-noundef-analysis -Eonly
        -error-on-deserialized-decl: -error-on-deserialized-decl= -extract-api --extract-api-ignores= -F: -F*
        -faapcs-bitfield-load -faapcs-bitfield-width -faarch64-jump-table-hardening -faddress-space-map-mangling=
        -faligned-alloc-unavailable -faligned-allocation -falloc-token-max= -falloc-token-mode= -faltivec-src-compat=
        -fansi-escape-codes -fapple-kext -fapple-pragma-pack -fapplication-extension
        -fapply-global-visibility-to-externs -fapprox-func -fasm-blocks -fassume-nothrow-exception-dtor
        -fasync-exceptions -fbfloat16-excess-precision= -fblocks -fblocks-runtime-optional -fborland-extensions
        -fbracket-depth: -fbuild-session-timestamp= -fbuiltin-headers-in-system-modules -fc++-abi=
        -fc++-static-destructors= -fcaret-diagnostics-max-lines= -fcf-protection -fcf-protection= -fcf-runtime-abi=
        -fchar8_t -fcheck-new -fclang-abi-compat= -fclangir -fcolor-diagnostics -fcomment-block-commands= -fcommon
        -fcompatibility-qualified-id-block-type-checking -fcomplete-member-pointers -fcomplex-arithmetic=
        -fconst-strings -fconstant-string-class: -fconvergent-functions -fcoro-aligned-allocation -fcoroutines
        -fctor-dtor-return-this -fcuda-include-gpubinary: -fcx-fortran-rules -fcx-limited-range -fcxx-exceptions
        -fdebug-compilation-dir: -fdebug-compilation-dir= -fdebug-info-for-profiling -fdebug-pass-manager
        -fdebug-prefix-map= -fdeclare-opencl-builtins -fdeclspec -fdefault-calling-conv= -fdefer-ts
        -fdefine-target-os-macros -fdelayed-template-parsing -fdenormal-fp-math-f32= -fdenormal-fp-math=
        -fdepfile-entry= -fdeprecated-macro -fdevirtualize-speculatively -fdiagnostics-format:
        -fdiagnostics-show-category: -fdigraphs -fdirect-access-external-data -fdirectives-only
        -fdisable-block-signature-string -fdisable-module-hash -fdollars-in-identifiers -fdx-rootsignature-define=
        -fdx-rootsignature-version= -fembed-offload-object= -femit-all-decls -fenable-matrix
        -fencode-extended-block-signature -ferror-limit: -fexceptions -fexperimental-assignment-tracking=
        -fexperimental-bounds-safety -fexperimental-late-parse-attributes -fexperimental-library
        -fexperimental-lifetime-safety -fexperimental-lifetime-safety-inference -fexperimental-loop-fusion
        -fexperimental-max-bitint-width= -fexperimental-modules-reduced-bmi -fexperimental-new-constant-interpreter
        -fexperimental-omit-vtable-rtti -fexperimental-openacc-macro-override: -fexperimental-relative-c++-abi-vtables
        -fexperimental-strict-floating-point -fextend-arguments= -fextend-variable-liveness -fextend-variable-liveness=
        -fexternc-nounwind -ffake-address-space-map -ffast-math -ffile-reproducible -ffine-grained-bitfield-accesses
        -ffinite-loops -ffinite-math-only -ffixed-point -ffloat16-excess-precision= -fforbid-guard-variables
        -fforce-check-cxx20-modules-input-files -fforce-emit-vtables -fforce-enable-int128 -ffp-eval-method=
        -ffp-exception-behavior= -ffreestanding -ffuchsia-api-level= -fgnu-keywords -fgnu89-inline -fgnuc-version=
        -fhalf-no-semantic-interposition -fhlsl-strict-availability -fident -fignore-exceptions -fimplicit-module-maps
        -fimplicit-modules-use-lock -finclude-default-header -fincremental-extensions -finitial-counter-value=
        -finline-functions -finline-hint-functions -finline-max-stacksize= -fkeep-persistent-storage-variables
        -fkeep-static-consts -fkeep-system-includes -flax-vector-conversions= -floop-interchange
        -fmacro-backtrace-limit= -fmacro-prefix-map= -fmath-errno -fmatrix-memory-layout= -fmax-tokens=
        -fmax-type-align= -fmcdc-max-conditions= -fmcdc-max-test-vectors= -fmerge-all-constants -fmerge-functions
        -fmessage-length= -fminimize-whitespace -fmodule-feature: -fmodule-implementation-of: -fmodules-user-build-path:
        -fms-compatibility -fms-compatibility-version= -fms-define-stdc -fms-extensions -fms-kernel
        -fms-layout-compatibility= -fms-memptr-rep= -fms-secure-hotpatch-functions-file=
        -fms-secure-hotpatch-functions-list= -fms-volatile -fnamed-loops -fnative-half-arguments-and-returns
        -fnative-half-type -fnative-int16-type -fnew-alignment= -fnew-infallible -fno-aapcs-bitfield-width
        -fno-access-control -fno-aligned-allocation -fno-apinotes -fno-apinotes-modules -fno-approx-func
        -fno-assume-sane-operator-new -fno-assume-unique-vtables -fno-assumptions -fno-auto-import -fno-autolink
        -fno-bitfield-type-align -fno-caret-diagnostics -fno-char8_t -fno-check-new -fno-clangir -fno-common
        -fno-const-strings -fno-constant-cfstrings -fno-convergent-functions -fno-cuda-host-device-constexpr
        -fno-cx-fortran-rules -fno-cx-limited-range -fno-cxx-modules -fno-debug-pass-manager -fno-declspec
        -fno-define-target-os-macros -fno-delete-null-pointer-checks -fno-deprecated-macro
        -fno-devirtualize-speculatively -fno-digraphs -fno-direct-access-external-data
        -fno-disable-block-signature-string -fno-dllexport-inlines -fno-dollars-in-identifiers -fno-elide-constructors
        -fno-elide-type -fno-eliminate-unused-debug-types -fno-escaping-block-tail-calls -fno-fast-math
        -fno-file-reproducible -fno-fine-grained-bitfield-accesses -fno-finite-loops -fno-gnu-inline-asm
        -fno-gnu-keywords -fno-hip-fp32-correctly-rounded-divide-sqrt -fno-ident -fno-implicit-modules
        -fno-implicit-modules-use-lock -fno-inline -fno-inline-functions -fno-jump-tables -fno-knr-functions
        -fno-loop-interchange -fno-lto -fno-lto-unit -fno-math-builtin -fno-modulemap-allow-subdirectory-search
        -fno-ms-tls-guards -fno-new-infallible -fno-offload-uniform-block -fno-operator-names
        -fno-optimize-sibling-calls -fno-padding-on-unsigned-fixed-point -fno-pch-instantiate-templates
        -fno-pch-timestamp -fno-plt -fno-prebuilt-implicit-modules -fno-pseudo-probe-for-profiling
        -fno-raw-string-literals -fno-reciprocal-math -fno-recovery-ast -fno-recovery-ast-type -fno-ropi
        -fno-rounding-math -fno-rtti -fno-rtti-data -fno-rwpi -fno-show-column -fno-show-source-location
        -fno-signed-char -fno-signed-wchar -fno-signed-zeros -fno-sized-deallocation -fno-skip-odr-check-in-gmf
        -fno-spell-checking -fno-strict-float-cast-overflow -fno-strict-return -fno-swift-version-independent-apinotes
        -fno-temp-file -fno-threadsafe-statics -fno-trigraphs -fno-unified-lto -fno-unroll-loops -fno-use-ctor-homing
        -fno-use-cxa-atexit -fno-validate-pch -fno-visibility-inlines-hidden-static-local-var -fno-wchar
        -fno-zos-extensions -fnoopenmp-relocatable-target -fnoopenmp-use-tls -fopenacc -fopenmp-host-ir-file-path:
        -foperator-arrow-depth= -foverride-record-layout= -fpack-struct= -fpadding-on-unsigned-fixed-point
        -fparse-all-comments -fpascal-strings -fpass-by-value-is-noalias -fpass-plugin= -fpcc-struct-return
        -fprebuilt-implicit-modules -fprebuilt-module-path= -fprotect-parens -fpseudo-probe-for-profiling
        -frandomize-layout-seed-file= -frandomize-layout-seed= -fraw-string-literals -freciprocal-math -frecovery-ast
        -frecovery-ast-type -freg-struct-return -fregister-global-dtors-with-atexit
        -fretain-comments-from-system-headers -frewrite-imports -frewrite-includes -frounding-math
        -fsafe-buffer-usage-suggestions -fsample-profile-use-profi -fsemantic-interposition -fshort-enums
        -fshow-overloads= -fshow-skipped-includes -fsigned-wchar -fsigned-zeros -fsized-deallocation
        -fskip-odr-check-in-gmf -fspell-checking-limit= -fsplit-dwarf-inlining -fsplit-lto-unit -fsplit-stack
        -fspv-enable-maximal-reconvergence -fspv-use-unknown-image-format -fstack-clash-protection
        -fswift-version-independent-apinotes -fsycl-is-device -fsycl-is-host -fsymbol-partition= -fsyntax-only
        -fsystem-module -ftabstop: -ftemplate-backtrace-limit= -ftemplate-depth= -ftest-module-file-extension=
        -fthin-link-bitcode= -fthinlto-index= -ftls-model= -ftrap-function= -ftrapv -ftrapv-handler: -ftrigraphs
        -ftype-visibility= -function-alignment: -funified-lto -funique-internal-linkage-names
        -funique-source-file-identifier= -funknown-anytype -funroll-loops -funsafe-math-optimizations -funwind-tables=
        -fuse-ctor-homing -fuse-line-directives -fuse-register-sized-bitfield-access -fvalidate-ast-input-files-content
        -fverify-debuginfo-preserve -fverify-debuginfo-preserve-export= -fvirtual-function-elimination
        -fwarn-stack-size= -fwchar-type= -fwhole-program-vtables -fwinx64-eh-unwindv2= -fwrapv -fwrapv-pointer
        -fwritable-strings -fxl-pragma-pack -fzero-call-used-regs= -fzos-extensions -fzvector -gdwarf64 -gembed-source
        -gno-codeview-command-line -gno-column-info -gno-inline-line-tables -gno-key-instructions
        -gno-structor-decl-linkage-names -gomit-unreferenced-methods --gpu-max-threads-per-block= -gpulibc
        -gsimple-template-names= -gsrc-hash= -gstructor-decl-linkage-names -gtemplate-alias -H -header-include-file:
        -header-include-filtering= -header-include-format= -help --hipstdpar --hipstdpar-interpose-alloc -hlsl-entry:
        -I: -I* -iapinotes-modules: -iapinotes-modules* -idirafter: -idirafter* -iframework: -iframework*
        -iframeworkwithsysroot: -iframeworkwithsysroot* -imacros: -imacros* -import-call-optimization -include:
        -include* -include-pch: -init-only -inline-asm= -interface-stub-version= -internal-externc-isystem:
        -internal-iframework: -internal-isystem: -iprefix: -iprefix* -iquote: -iquote* -isysroot: -isysroot* -isystem:
        -isystem* -ivfsoverlay: -ivfsoverlay* -iwithprefix: -iwithprefix* -iwithprefixbefore: -iwithprefixbefore*
        -iwithsysroot: -iwithsysroot* --linker-option= -load: -loader-replaceable-function= -main-file-name:
        -maix-struct-return -malign-double -mamdgpu-expand-waitcnt-profiling -mbackchain -mbranch-protection-pauth-lr
        -mbranch-target-enforce -mcf-branch-label-scheme= -mcmodel= -mcmse -mcode-object-version= -mconstructor-aliases
        -mcpu=help -mdefault-visibility-export-mapping= -mdouble= -mfentry -mfpmath: -mframe-pointer= -mfunction-return=
        -MG -mguarded-control-stack -mindirect-branch-cs-prefix -mlink-bitcode-file: -mlink-builtin-bitcode:
        -mlink-builtin-bitcode-postopt -mmacos-version-min= -mmacosx-version-min= -mmemops -mmlir: -mmsa
        -mno-amdgpu-ieee -mno-backchain -mno-constructor-aliases -mno-fmv -mno-link-builtin-bitcode-postopt -mno-memops
        -mno-nvj -mno-nvs -mno-outline-atomics -mno-packed-stack -mno-packets -mno-skip-rax-setup -mno-stack-arg-probe
        -mno-tls-direct-seg-refs -mno-tocdata -mno-tocdata= -mnop-mcount -mnvj -mnvs -module-dependency-dir:
        -module-file-deps -module-file-info -moutline-atomics -MP -mpacked-stack -mpackets -mprefer-vector-width=
        -mprintf-kind= -MQ: -MQ* -mqdsp6-compat -mreassociate -mrecip -mrecip= -mrecord-mcount -mregparm: -mrtd
        -msave-reg-params -msign-return-address-key= -msign-return-address= -mskip-rax-setup -msmall-data-limit:
        -msoft-float -mspeculative-load-hardening -mstack-alignment= -mstack-probe-size= -mstackrealign
        -msvr4-struct-return -MT: -MT* -mtocdata -mtocdata= -mtp: -mtune=help -munsafe-fp-atomics -MV -mzos-target=
        -new-struct-path-tbaa -no-clear-ast-before-backend -no-code-completion-globals
        -no-code-completion-ns-level-decls -no-disable-free -no-emit-llvm-uselists -no-enable-noundef-analysis
        -no-finalize-removal -no-implicit-float -no-ns-alloc-error --no-offload-new-driver --no-offloadlib
        -no-pointer-tbaa -no-pthread -no-round-trip-args -no-struct-path-tbaa --no-system-header-prefix= -nobuiltininc
        -nogpulib -nogpulibc -nostdinc++ -nostdsysteminc -objc-isystem: -objcxx-isystem: --offload-new-driver
        --offload-targets= --offloadlib -P -pedantic -pedantic-errors -pg -pic-is-pie -pic-level: -plugin:
        -plugin-arg-*: -pointer-tbaa -preamble-bytes= --pretty-sgf --product-name= -pthread -Qn -Qy
        -record-command-line: -regcall4 -relaxed-aliasing -relocatable-pch -remap-file: -resource-dir: -round-trip-args
        -save-temps= -serialize-diagnostic-file: -setup-static-analyzer --show-includes -skip-function-bodies
        -source-date-epoch: -stack-protector: -stack-protector-buffer-size: -static-define -static-libclosure -std=
        -stdlib= -sycl-std= --symbol-graph-dir= -sys-header-deps --system-header-prefix= -target-linker-version:
        -target-sdk-version= -templight-dump -traditional-cpp -trim-egraph -U: -U* -undef -unoptimized-cfg -unwindlib=
        -v -vectorize-loops -vectorize-slp -version -vfsoverlay: -vfsoverlay* -vtordisp-mode=
        --warning-suppression-mappings= -working-directory: -working-directory=
    "),
];
