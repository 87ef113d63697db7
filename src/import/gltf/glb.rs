//! The binary container: a header, then chunks that each start with their length and type.

use super::error::{Fault, Result, ensure};

/// The JSON chunk and the binary one.
pub fn split(bytes: &[u8]) -> Result<(&[u8], Option<&[u8]>)> {
    let truncated = || Fault::invalid("the GLB header is truncated");
    let [_magic, version, length] = *bytes.as_chunks().0.first_chunk().ok_or_else(truncated)?;
    let (version, length) = (u32::from_le_bytes(version), u32::from_le_bytes(length) as usize);
    if version != 2 {
        return Err(Fault::other_version(version));
    }
    let mut rest = bytes.get(12..length).ok_or_else(|| {
        Fault::invalid(format!(
            "the file is truncated or corrupt: it has {} bytes, but its header says {length}",
            bytes.len()
        ))
    })?;
    let (mut json, mut binary) = (None, None);
    while let Some(&[length, kind]) = rest.as_chunks().0.first_chunk()
        && (json.is_none() || binary.is_none())
    {
        let (length, left) = (u32::from_le_bytes(length) as usize, rest.len() - 8);
        ensure!(length <= left, "corrupt GLB: a chunk claims {length} of the {left} bytes left");
        let chunk;
        (chunk, rest) = rest[8..].split_at(length);
        match &kind {
            b"JSON" => json = json.or(Some(chunk)),
            b"BIN\0" => binary = binary.or(Some(chunk)),
            // glTF asks that other chunks be skipped.
            _ => {}
        }
    }
    Ok((json.ok_or_else(|| Fault::invalid("corrupt GLB: it has no JSON chunk"))?, binary))
}
