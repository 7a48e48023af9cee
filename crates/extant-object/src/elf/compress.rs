//! The contents of a section with `SHF_COMPRESSED`.

use object::elf;
use ruzstd::encoding::CompressionLevel;

/// A way to compress debug sections.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compression {
    /// Deflate, in zlib's format.
    Zlib,
    /// Zstandard.
    Zstd,
}

impl Compression {
    /// The header and the compressed `bytes` of a section that is aligned to `align`. An address takes `word` bytes.
    pub(super) fn apply(self, bytes: &[u8], align: u64, word: usize) -> Vec<u8> {
        const ZLIB_LEVEL: u8 = 6;
        let (kind, stream) = match self {
            Compression::Zlib => (elf::ELFCOMPRESS_ZLIB, miniz_oxide::deflate::compress_to_vec_zlib(bytes, ZLIB_LEVEL)),
            Compression::Zstd => {
                (elf::ELFCOMPRESS_ZSTD, ruzstd::encoding::compress_to_vec(bytes, CompressionLevel::Fastest))
            }
        };
        let header = [kind.0.into(), bytes.len() as u64, align];
        header.into_iter().flat_map(|field| field.to_le_bytes().into_iter().take(word)).chain(stream).collect()
    }
}
