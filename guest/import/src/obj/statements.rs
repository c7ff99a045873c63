//! An OBJ file's statements, in the subset that `tobj` reads rightly.

use std::borrow::Cow;
use std::fmt::Write;
use std::io::{self, BufRead, Read};

use crate::{limits, text};

/// The statements of an OBJ or MTL file, each with its line number: continued lines joined, comment lines dropped.
pub fn statements(text: &str) -> impl Iterator<Item = (usize, Cow<'_, str>)> {
    let mut lines = (1..).zip(text::lines(text)).filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
    std::iter::from_fn(move || {
        let (number, line) = lines.next()?;
        let mut statement = Cow::from(line);
        while statement.ends_with('\\') {
            statement.to_mut().pop();
            statement.to_mut().extend([" ", lines.next().map_or("", |(_, next)| next)]);
        }
        Some((number, statement))
    })
}

/// What a run of faces has in common.
#[derive(Clone, Default, PartialEq)]
pub struct Run {
    /// The name after `usemtl`.
    pub material: String,
    /// The smoothing group; 0 is none.
    pub smoothing: u32,
    /// Whether corners have a texture coordinate and a normal. `tobj` misaligns a mixture.
    form: [bool; 2],
}

/// A stream of geometry alone, in which group `N` holds the faces of run `N`.
pub struct Geometry<'a> {
    statements: Box<dyn Iterator<Item = (usize, Cow<'a, str>)> + 'a>,
    /// The line that was read last.
    pub line: usize,
    /// Why the stream ended early.
    pub refusal: Option<String>,
    /// The runs so far.
    pub runs: Vec<Run>,
    /// The text after each `mtllib`.
    pub libraries: Vec<String>,
    /// Whether the file has free-form curves or surfaces.
    pub has_curves: bool,
    /// How many `v` statements there were.
    pub vertices: usize,
    /// Whether every vertex is given a colour, as `tobj` needs once any has one. A negative red means none.
    colored: bool,
    triangles: usize,
    next: Run,
    next_differs: bool,
    out: String,
    consumed: usize,
}

impl<'a> Geometry<'a> {
    /// Starts at the top of the file.
    pub fn new(text: &'a str, colored: bool) -> Self {
        Self {
            statements: Box::new(statements(text)),
            line: 0,
            refusal: None,
            runs: Vec::new(),
            libraries: Vec::new(),
            has_curves: false,
            vertices: 0,
            colored,
            triangles: 0,
            next: Run::default(),
            next_differs: true,
            out: String::new(),
            consumed: 0,
        }
    }

    fn translate(&mut self, statement: &str) -> Result<(), String> {
        let (keyword, rest) = text::split_word(statement);
        // Windows prints a NaN as 1.#QNAN.
        let data = rest.split_once('#').map(|(data, _)| data).filter(|data| !data.ends_with('.')).unwrap_or(rest);
        match keyword {
            "v" | "V" => {
                self.vertices += 1;
                limits::VERTICES.check(self.vertices)?;
                self.vertex(data)?;
            }
            "vt" | "VT" => self.numbers("vt", data, " 0\n")?,
            "vn" | "VN" => self.numbers("vn", data, "\n")?,
            "f" | "F" | "fo" => self.face(data)?,
            "l" | "L" => {
                let points = || data.split_whitespace().map(|corner| corner.split('/').next().unwrap_or_default());
                points().zip(points().skip(1)).try_for_each(|(from, to)| self.face(&format!("{from} {to}")))?;
            }
            "p" | "P" => data.split_whitespace().try_for_each(|point| self.face(point))?,
            "s" | "S" => {
                self.next.smoothing = data.trim().parse().unwrap_or(data.trim().eq_ignore_ascii_case("on").into());
                self.next_differs = true;
            }
            "curv" | "surf" => self.has_curves = true,
            _ if keyword.eq_ignore_ascii_case("usemtl") => {
                (self.next.material, self.next_differs) = (rest.into(), true)
            }
            _ if keyword.eq_ignore_ascii_case("mtllib") && !rest.is_empty() => self.libraries.push(rest.into()),
            _ => {}
        }
        Ok(())
    }

    fn vertex(&mut self, data: &str) -> Result<(), String> {
        // Counting gaps is much faster than splitting, and most files have exactly "x y z".
        if !self.colored && data.bytes().filter(|byte| !byte.is_ascii_graphic()).count() == 2 {
            return self.numbers("v", data, "\n");
        }
        let words: Vec<_> = data.split_whitespace().collect();
        if words.len() < 3 {
            return Err("a vertex needs three numbers".into());
        }
        // A fourth number is a curve's weight, and a seventh is alpha.
        let kept = if self.colored && words.len() >= 6 { 6 } else { 3 };
        self.numbers("v", &words[..kept].join(" "), if self.colored && kept == 3 { " -1 0 0\n" } else { "\n" })
    }

    fn numbers(&mut self, keyword: &str, data: &str, end: &str) -> Result<(), String> {
        self.out.push_str(keyword);
        if data.bytes().fold(true, |plain, byte| plain & matches!(byte, b'0'..=b'9' | b' ' | b'.' | b'-' | b'e')) {
            self.out.extend([" ", data]);
        } else {
            for word in data.split_whitespace() {
                let number = text::number(word).ok_or_else(|| format!("{word} is not a number"))?;
                write!(self.out, " {number:e}").map_err(|error| error.to_string())?;
            }
        }
        self.out.push_str(end);
        Ok(())
    }

    fn face(&mut self, corners: &str) -> Result<(), String> {
        let first = text::split_word(corners).0;
        if first.is_empty() {
            return Ok(());
        }
        let mut parts = first.as_bytes().split(|&byte| byte == b'/').skip(1);
        let form = [(); 2].map(|()| parts.next().is_some_and(|part| !matches!(part, b"" | b"0")));
        if form != self.next.form || std::mem::take(&mut self.next_differs) {
            self.next.form = form;
            if self.runs.last() != Some(&self.next) {
                writeln!(self.out, "g {}", self.runs.len()).map_err(|error| error.to_string())?;
                self.runs.push(self.next.clone());
            }
        }
        self.triangles += 1;
        self.out.extend(["f ", corners, "\n"]);
        limits::TRIANGLES.check(self.triangles)
    }

    /// Writes out the next statement that yields anything. A file with no faces ends in a point for each vertex.
    fn advance(&mut self) -> Result<(), String> {
        while self.out.is_empty() {
            match self.statements.next() {
                Some((line, statement)) => {
                    self.line = line;
                    self.translate(&statement)?;
                }
                None if self.triangles > 0 || self.has_curves => break,
                None => return (1..=self.vertices).try_for_each(|vertex| self.face(&vertex.to_string())),
            }
        }
        Ok(())
    }
}

impl BufRead for Geometry<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.consumed == self.out.len() {
            self.out.clear();
            self.consumed = 0;
            self.advance().map_err(|cause| io::Error::other(self.refusal.insert(cause).clone()))?;
        }
        Ok(&self.out.as_bytes()[self.consumed..])
    }

    fn consume(&mut self, bytes: usize) {
        self.consumed += bytes;
    }
}

impl Read for Geometry<'_> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let bytes = self.fill_buf()?.read(into)?;
        self.consume(bytes);
        Ok(bytes)
    }
}
