//! The name of a piece of content. In a SHA-256 repository git's ids differ from these names, so
//! tracked files are copied too.

use std::fmt;
use std::io::{self, Read, Write};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The id that git gives the same bytes as a blob, so a clean tracked file needs no copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id(pub [u8; 20]);

/// Computes an [`Id`]. Like git, it refuses content that was made to collide.
pub struct Hasher(gix_hash::Hasher);

impl Id {
    pub fn of(bytes: &[u8]) -> io::Result<Self> {
        let mut hasher = Hasher::new(bytes.len() as u64);
        hasher.write_all(bytes)?;
        hasher.finish()
    }

    pub fn of_stream(content: impl Read, size: u64) -> io::Result<Self> {
        let mut hasher = Hasher::new(size);
        let capacity = size.clamp(1, 1 << 18) as usize;
        io::copy(&mut io::BufReader::with_capacity(capacity, content.take(size)), &mut hasher)?;
        hasher.finish()
    }

    pub fn parse(text: &str) -> Option<Self> {
        hex::FromHex::from_hex(text).ok().map(Self)
    }
}

impl Hasher {
    pub fn new(size: u64) -> Self {
        let mut hasher = gix_hash::hasher(gix_hash::Kind::Sha1);
        hasher.update(format!("blob {size}\0").as_bytes());
        Self(hasher)
    }

    pub fn finish(self) -> io::Result<Id> {
        let id = self.0.try_finalize().map_err(|error| io::Error::other(error.to_string()))?;
        id.as_slice().try_into().map(Id).map_err(io::Error::other)
    }
}

impl Write for Hasher {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

impl Serialize for Id {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match serializer.is_human_readable() {
            true => hex::serialize(self.0, serializer),
            false => self.0.serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Id {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match deserializer.is_human_readable() {
            true => hex::deserialize(deserializer).map(Self),
            false => Deserialize::deserialize(deserializer).map(Self),
        }
    }
}
