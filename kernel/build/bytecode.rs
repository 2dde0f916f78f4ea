//! Lua 5.4 bytecode with line numbers, so that errors name their line, but without the names of variables,
//! which cost a quarter of its size and memory. Lua itself can only keep both or neither.

const HEADER_AND_UPVALUE_COUNT: usize = 32;
const INTEGER: u8 = 0x03;
const FLOAT: u8 = 0x13;
const SHORT_STRING: u8 = 0x04;
const LONG_STRING: u8 = 0x14;
const EMPTY_LIST: u8 = 0x80;

pub fn compile(name: &str, source: &str) -> Vec<u8> {
    let lua = mlua::Lua::new();
    let function = lua.load(source).set_name(format!("@bundled:{name}")).into_function();
    let function = function.unwrap_or_else(|error| panic!("{error}"));
    let whole = function.dump(false);
    let mut copier = Copier { rest: &whole, copy: Vec::new() };
    copier.bytes(HEADER_AND_UPVALUE_COUNT);
    copier.function();
    let reloaded = lua.load(&copier.copy).into_function().unwrap();
    assert!(reloaded.dump(true) == function.dump(true), "the bytecode format has changed");
    copier.copy
}

/// Each method copies one thing, laid out as in Lua's `ldump.c`.
struct Copier<'a> {
    rest: &'a [u8],
    copy: Vec<u8>,
}

impl Copier<'_> {
    fn function(&mut self) {
        self.string(); // source
        self.number(); // first line
        self.number(); // last line
        self.bytes(3); // parameters, varargs, stack size
        self.list(|copier| copier.bytes(4)); // instructions
        self.list(Self::constant);
        self.list(|copier| copier.bytes(3)); // upvalues
        self.list(Self::function);
        self.list(|copier| copier.bytes(1)); // line steps
        self.list(Self::two_numbers); // absolute lines

        let names_start = self.copy.len();
        self.list(|copier| {
            copier.string();
            copier.two_numbers();
        });
        self.list(Self::string);
        self.copy.truncate(names_start);
        self.copy.extend([EMPTY_LIST; 2]);
    }

    fn constant(&mut self) {
        match self.byte() {
            INTEGER | FLOAT => self.bytes(8),
            SHORT_STRING | LONG_STRING => self.string(),
            _ => {}
        }
    }

    fn list(&mut self, item: impl Fn(&mut Self)) {
        (0..self.number()).for_each(|_| item(self));
    }

    fn string(&mut self) {
        let length = self.number().saturating_sub(1);
        self.bytes(length);
    }

    fn two_numbers(&mut self) {
        self.number();
        self.number();
    }

    /// Seven bits a byte, and the last byte has the eighth set.
    fn number(&mut self) -> usize {
        let mut number = 0;
        loop {
            let byte = self.byte();
            number = number << 7 | usize::from(byte & 0x7f);
            if byte & 0x80 != 0 {
                return number;
            }
        }
    }

    fn byte(&mut self) -> u8 {
        let byte = self.rest[0];
        self.bytes(1);
        byte
    }

    fn bytes(&mut self, count: usize) {
        let (taken, rest) = self.rest.split_at(count);
        self.copy.extend_from_slice(taken);
        self.rest = rest;
    }
}
