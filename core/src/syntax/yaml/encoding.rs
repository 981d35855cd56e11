//! The encodings that kubectl reads: UTF-8, and UTF-16 with a byte-order mark.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Encoding {
    #[default]
    Utf8,
    Utf8Bom,
    Utf16Le,
    Utf16Be,
}

/// A file that is in none of them.
#[derive(Debug)]
pub(crate) struct NotText {
    /// With U+FFFD for what could not be read.
    pub lossy: String,
}

impl Encoding {
    /// Decodes a file, and says how to write it back.
    pub fn decode(mut bytes: Vec<u8>) -> Result<(String, Self), NotText> {
        let (encoding, unit): (_, fn([u8; 2]) -> u16) = match bytes[..] {
            [0xFF, 0xFE, ..] => (Self::Utf16Le, u16::from_le_bytes),
            [0xFE, 0xFF, ..] => (Self::Utf16Be, u16::from_be_bytes),
            _ => {
                let marked = bytes.starts_with("\u{feff}".as_bytes());
                bytes.drain(..if marked { 3 } else { 0 });
                return match String::from_utf8(bytes) {
                    Ok(text) => Ok((text, if marked { Self::Utf8Bom } else { Self::Utf8 })),
                    Err(error) => Err(NotText { lossy: String::from_utf8_lossy(error.as_bytes()).into() }),
                };
            }
        };
        let (pairs, odd) = bytes[2..].as_chunks();
        // Half a character at the end is made an unpaired surrogate, and so an error.
        let units: Vec<u16> = pairs.iter().copied().map(unit).chain(odd.iter().map(|_| 0xD800)).collect();
        let text = String::from_utf16(&units).map_err(|_| NotText { lossy: String::from_utf16_lossy(&units) })?;
        Ok((text, encoding))
    }

    pub fn encode(self, text: &str) -> Vec<u8> {
        let units = || "\u{feff}".encode_utf16().chain(text.encode_utf16());
        match self {
            Self::Utf8 => text.into(),
            Self::Utf8Bom => ["\u{feff}", text].concat().into(),
            Self::Utf16Le => units().flat_map(u16::to_le_bytes).collect(),
            Self::Utf16Be => units().flat_map(u16::to_be_bytes).collect(),
        }
    }
}
