//! A PLY file's header and records, read by `ply-rs-bw`.

use std::borrow::Cow;

use ply_rs_bw::parser::{Parser, Reader};
use ply_rs_bw::ply::{
    ElementDef, Encoding, Header, Property, PropertyAccess, PropertyAccessResult, PropertyType, ScalarType,
};

use crate::error::{Result, ensure};
use crate::text;

/// The properties of one vertex, face or edge that Smalti uses. Those that the file lacks are zero or empty.
#[derive(Default)]
pub struct Record {
    /// By [`slot`].
    pub numbers: [f64; 15],
    /// A face's vertices, or strips of them.
    pub corners: Vec<i64>,
    /// A face's U and V at each corner.
    pub corner_uvs: Vec<f64>,
}

/// First of three slots.
pub const POSITION: usize = 0;
/// First of three slots.
pub const NORMAL: usize = 3;
/// First of four slots.
pub const COLOR: usize = 6;
/// First of two slots.
pub const UV: usize = 10;
/// First of two slots.
pub const ENDS: usize = 12;
/// Which of the header's textures a face has.
pub const TEXTURE: usize = 14;

/// Where a property of this name goes in a record.
pub fn slot(name: &str) -> Option<usize> {
    Some(match name {
        "x" => POSITION,
        "y" => POSITION + 1,
        "z" => POSITION + 2,
        "nx" | "normal_x" => NORMAL,
        "ny" | "normal_y" => NORMAL + 1,
        "nz" | "normal_z" => NORMAL + 2,
        "red" | "r" | "diffuse_red" | "f_dc_0" => COLOR,
        "green" | "g" | "diffuse_green" | "f_dc_1" => COLOR + 1,
        "blue" | "b" | "diffuse_blue" | "f_dc_2" => COLOR + 2,
        "s" | "u" | "texture_u" | "texture_s" => UV,
        "t" | "v" | "texture_v" | "texture_t" => UV + 1,
        "vertex1" => ENDS,
        "vertex2" => ENDS + 1,
        "texnumber" => TEXTURE,
        _ => return None,
    })
}

impl Record {
    fn set_list<T: Into<f64>>(&mut self, name: &str, list: Vec<T>) {
        match name {
            "vertex_indices" | "vertex_index" => self.corners = list.into_iter().map(|at| at.into() as i64).collect(),
            "texcoord" => self.corner_uvs = list.into_iter().map(T::into).collect(),
            _ => {}
        }
    }

    fn set_number(&mut self, name: &str, number: impl Into<f64>) {
        if let Some(slot) = slot(name) {
            self.numbers[slot] = number.into();
        }
    }
}

impl PropertyAccess for Record {
    fn new() -> Self {
        Self::default()
    }

    fn set_property(&mut self, name: &str, property: Property) -> PropertyAccessResult {
        match property {
            Property::Char(number) => self.set_number(name, number),
            Property::UChar(number) => self.set_number(name, number),
            Property::Short(number) => self.set_number(name, number),
            Property::UShort(number) => self.set_number(name, number),
            Property::Int(number) => self.set_number(name, number),
            Property::UInt(number) => self.set_number(name, number),
            Property::Float(number) => self.set_number(name, number),
            Property::Double(number) => self.set_number(name, number),
            Property::ListChar(list) => self.set_list(name, list),
            Property::ListUChar(list) => self.set_list(name, list),
            Property::ListShort(list) => self.set_list(name, list),
            Property::ListUShort(list) => self.set_list(name, list),
            Property::ListInt(list) => self.set_list(name, list),
            Property::ListUInt(list) => self.set_list(name, list),
            Property::ListFloat(list) => self.set_list(name, list),
            Property::ListDouble(list) => self.set_list(name, list),
        }
        PropertyAccessResult::Set
    }
}

/// The data after the header, read one record at a time.
pub struct Body<'a> {
    rest: &'a [u8],
    encoding: Encoding,
    line: usize,
}

/// Reads the header. Lines of free text, which some exporters add, are passed over.
pub fn open(mut rest: &[u8]) -> Result<(Header, Body<'_>)> {
    ensure!(
        rest.trim_ascii_start().starts_with(b"ply") || rest.starts_with(b"PLY"),
        "not a PLY file: it does not start with \"ply\""
    );
    let (mut plain, mut line) = (String::from("ply\n"), 0);
    while !plain.ends_with("end_header\n") {
        ensure!(!rest.is_empty(), "the PLY file ends inside its header");
        let (bytes, after) = text::split_line(rest);
        (rest, line) = (after, line + 1);
        let statement = text::decode(bytes.trim_ascii());
        let (keyword, arguments) = text::split_word(&statement);
        match &keyword.to_lowercase()[..] {
            "comment" => plain.extend(["comment ", arguments, "\n"]),
            "format" | "element" | "property" | "end_header" => {
                let odd = |c: char| !c.is_ascii_alphanumeric() && !c.is_whitespace() && keyword != "format";
                plain.extend([&statement.to_lowercase().replace(odd, "_"), "\n"]);
            }
            _ => {}
        }
    }
    let header = Parser::<Record>::new().read_header(&mut Reader::new(plain.as_bytes()));
    let header = header.map_err(|error| format!("the PLY header is damaged: {error}"))?;
    let encoding = header.encoding;
    Ok((header, Body { rest, encoding, line }))
}

impl<'a> Body<'a> {
    /// Hands each record of the next element to `take`.
    pub fn read(&mut self, element: &ElementDef, mut take: impl FnMut(Record) -> Result<()>) -> Result<()> {
        let (parser, name, count) = (Parser::<Record>::new(), &element.name, element.count);
        let as_text = in_doubles(element);
        for done in 0..if element.properties.is_empty() { 0 } else { count } {
            let cut_short = || format!("the PLY file is cut short: it holds {done} of {count} {name} records");
            take(match self.encoding {
                Encoding::Ascii => {
                    let line = self.next_line().ok_or_else(cut_short)?;
                    let record = parser.read_ascii_element(&line, &as_text);
                    let record = record.or_else(|_| parser.read_ascii_element(&respelled(&line), &as_text));
                    record.map_err(|_| format!("line {}: not a whole {name}: {line}", self.line))?
                }
                Encoding::BinaryLittleEndian => {
                    parser.read_little_endian_element(&mut self.rest, element).map_err(|_| cut_short())?
                }
                Encoding::BinaryBigEndian => {
                    parser.read_big_endian_element(&mut self.rest, element).map_err(|_| cut_short())?
                }
            })?;
        }
        Ok(())
    }

    fn next_line(&mut self) -> Option<Cow<'a, str>> {
        while !self.rest.is_empty() {
            let (line, rest) = text::split_line(self.rest);
            (self.rest, self.line) = (rest, self.line + 1);
            if !line.trim_ascii().is_empty() {
                return Some(text::decode(line));
            }
        }
        None
    }
}

/// Text often has more digits than the declared type holds, or a fraction where it declares an integer.
fn in_doubles(element: &ElementDef) -> ElementDef {
    let mut element = element.clone();
    for property in element.properties.values_mut() {
        if let PropertyType::Scalar(scalar) = &mut property.data_type {
            *scalar = ScalarType::Double;
        }
    }
    element
}

/// The library's grammar lacks numbers such as `.5`, `1.` and `nan`.
fn respelled(line: &str) -> String {
    let spell = |number: f64| if number.is_finite() { format!("{number} ") } else { "1e999 ".into() };
    line.split_whitespace().map_while(text::number).map(spell).collect()
}
