//! The flags of `llc` that say what the code is for.

use clap::{Args, ValueEnum};
use extant::{FloatAbi, FramePointer, Optimizer, Options, RelocationModel};

#[derive(Args)]
#[command(next_help_heading = "Target")]
pub struct TargetFlags {
    /// Optimise the IR first, as opt -O2 does
    #[arg(long)]
    optimize: bool,
    /// Override the module's triple
    #[arg(long, value_name = "TRIPLE")]
    mtriple: Option<String>,
    /// Override the architecture in the triple
    #[arg(long, value_name = "NAME")]
    march: Option<String>,
    /// The CPU of functions that name none; `help` lists them
    #[arg(long, value_name = "NAME")]
    mcpu: Option<String>,
    /// Turn features on and off; `help` lists them
    #[arg(long, value_name = "+A,-B", value_delimiter = ',')]
    mattr: Vec<String>,
    /// The ABI, on a target that has several
    #[arg(long, value_name = "NAME")]
    target_abi: Option<String>,
    /// How Arm passes floats [default: as the triple says]
    #[arg(long, value_name = "ABI")]
    float_abi: Option<Floats>,
    /// Which functions keep a frame pointer, of those that do not say
    #[arg(long, value_name = "WHICH", default_value = "none")]
    frame_pointer: Frames,
    /// Where the code can be loaded [default: pic if the module has a PIC level]
    #[arg(long, value_name = "MODEL")]
    relocation_model: Option<Relocation>,
    /// How far apart code and data may be
    #[arg(long = "code-model", value_name = "MODEL", value_parser = ["small"])]
    _code_model: Option<String>,
    /// Give each function a section of its own
    #[arg(long)]
    function_sections: bool,
    /// Give each variable a section of its own
    #[arg(long)]
    data_sections: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Floats {
    Default,
    Soft,
    Hard,
}

#[derive(Clone, Copy, ValueEnum)]
enum Frames {
    None,
    NonLeaf,
    All,
}

#[derive(Clone, Copy, ValueEnum)]
enum Relocation {
    Static,
    Pic,
}

impl TargetFlags {
    /// The default options, with these flags applied.
    pub fn options(&self) -> Options {
        let mut options = Options::default();
        options.optimizer = if self.optimize { Optimizer::On } else { Optimizer::Off };
        options.triple = self.mtriple.clone();
        options.architecture = self.march.clone();
        options.cpu = self.mcpu.clone();
        options.features = self.mattr.clone();
        options.abi = self.target_abi.clone();
        options.float_abi = match self.float_abi {
            None | Some(Floats::Default) => None,
            Some(Floats::Soft) => Some(FloatAbi::Soft),
            Some(Floats::Hard) => Some(FloatAbi::Hard),
        };
        options.frame_pointer = match self.frame_pointer {
            Frames::None => FramePointer::WhereNeeded,
            Frames::NonLeaf => FramePointer::NonLeaf,
            Frames::All => FramePointer::All,
        };
        options.relocation_model = self.relocation_model.map(|model| match model {
            Relocation::Static => RelocationModel::Static,
            Relocation::Pic => RelocationModel::Pic,
        });
        options.function_sections = self.function_sections;
        options.data_sections = self.data_sections;
        options
    }
}
