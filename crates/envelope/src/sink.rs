//! The bytes of an encrypted file that is being written, in either form.

use std::io::{self, Write};

use swoosh_base::pem;

use crate::armor::LABEL;

/// How an encrypted file is written. A [`Decryptor`](crate::Decryptor) recognises either form.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Form {
    /// The bytes themselves.
    #[default]
    Binary,
    /// One PEM block, which is a third longer and survives being handled as text.
    Armored,
}

pub(crate) enum Sink<W> {
    Binary(W),
    Armored(pem::Writer<W>),
}

impl<W: Write> Sink<W> {
    pub(crate) fn new(output: W, form: Form) -> Self {
        match form {
            Form::Binary => Self::Binary(output),
            Form::Armored => Self::Armored(pem::Writer::for_public_content(LABEL, output)),
        }
    }

    /// Writes the END line if there is to be one, and returns the flushed output.
    pub(crate) fn finish(self) -> io::Result<W> {
        let mut output = match self {
            Self::Binary(output) => output,
            Self::Armored(writer) => writer.finish()?,
        };
        output.flush()?;
        Ok(output)
    }
}

impl<W: Write> Write for Sink<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::Binary(output) => output.write(bytes),
            Self::Armored(writer) => writer.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        match self {
            Self::Binary(output) => output.flush(),
            Self::Armored(writer) => writer.flush(),
        }
    }
}
