//! JSON to Lua and back, without loss: `{}`, `[]` and `null` stay apart, and keys keep their order.

mod builder;
mod lenient;

use std::io;

use mlua::{FromLua, IntoLua, LightUserData, Lua, LuaString, Table};
use serde_json::{Map, Number, Value};

use super::{Host, Runtime, memory};
use crate::agent::json::Brackets;
use crate::os::memory::is_capped;
use crate::tools::schema;
use builder::build;
use lenient::{longest_string, relax, repeated_key};

/// As deep as serde_json reads. It also stops a table that contains itself.
const MAX_DEPTH: usize = 120;
const MAX_DECODED_VALUES: usize = 1_000_000;
/// A table can hold another many times over, and so stand for far more than Lua's own limit lets it take.
const MAX_ENCODED_BYTES: usize = 256 << 20;
/// A smaller value fits in what is kept free under a memory cap.
const UNCHECKED_BYTES: usize = 64 << 10;

/// A JSON value that crosses into or out of Lua.
pub struct Json(pub Value);

#[derive(Clone)]
struct Marks {
    /// The metatable of lists, which tells an empty one from an empty object.
    array: Table,
    /// For each decoded object that wasn't in sorted order, its keys. Weak, so that it keeps none alive.
    key_orders: Table,
}

pub fn install(runtime: &Runtime) -> mlua::Result<()> {
    let lua = &runtime.lua;
    let marks = Marks { array: lua.create_table()?, key_orders: lua.create_table()? };
    marks.key_orders.set_metatable(Some(lua.create_table_from([("__mode", "k")])?))?;
    runtime.native.set("array_metatable", &marks.array)?;
    runtime.native.set("null", mlua::Value::NULL)?;
    lua.set_app_data(marks);

    runtime.define("json_encode", |lua, _, (Json(value), pretty): (Json, bool)| {
        let mut text = CheckedText(Vec::new());
        let write = if pretty { serde_json::to_writer_pretty } else { serde_json::to_writer };
        write(&mut text, &value).map_err(mlua::Error::runtime)?;
        drop(value);
        memory::string(lua, text.0)
    })?;
    runtime.define("json_decode", decode)?;
    runtime.define("json_repeated_key", |lua, _, text: LuaString| {
        memory::require(lua, 8 * text.as_bytes().len())?;
        Ok(repeated_key(&relax(&text.as_bytes())).unzip())
    })?;
    runtime.define("schema_check", |_, _, (Json(schema), Json(value))| {
        Ok(schema::check(&schema, &value).map(|()| true))
    })?;
    runtime.define("schema_fit", |_, _, (Json(schema), Json(value))| {
        let value = schema::coerce(&schema, value);
        let problem = schema::check(&schema, &value).err();
        Ok((Json(value), problem))
    })?;
    runtime.define("schema_unsupported", |_, _, Json(schema)| Ok(schema::unsupported(&schema)))?;
    runtime.define("schema_shape", |_, _, Json(schema)| Ok(schema::shape(&schema)))
}

/// A lack of memory is raised, lest the caller take the text for damaged.
fn decode(
    lua: &Lua,
    _: &Host,
    (text, lenient): (LuaString, bool),
) -> mlua::Result<Result<mlua::Value, String>> {
    let text = text.as_bytes();
    if lenient {
        memory::require(lua, text.len())?;
    }
    let relaxed = lenient.then(|| relax(&text));
    let text = relaxed.as_deref().unwrap_or(&text);
    let mut brackets = Brackets::default();
    brackets.follow(text);
    if let Err(error) = brackets.check(MAX_DECODED_VALUES) {
        return Ok(Err(error.to_string()));
    }
    let mut parser = serde_json::Deserializer::from_slice(text);
    // The parser undoes a string's escapes in a buffer that grows by doubling.
    let buffer_bytes = if is_capped() { 2 * longest_string(text) } else { 0 };
    let value = building(lua, buffer_bytes, || build(lua, &mut parser))?;
    Ok(value.and_then(|value| parser.end().map(|()| value)).map_err(|error| error.to_string()))
}

/// Text that asks for room before it grows. Escapes and indents can make it many times the size of its value.
struct CheckedText(Vec<u8>);

impl io::Write for CheckedText {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if bytes.len() > self.0.capacity() - self.0.len() {
            let more = bytes.len() + self.0.len() / 4 + 256;
            crate::os::memory::require(more)?;
            self.0.reserve_exact(more);
        }
        self.0.extend_from_slice(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn marks(lua: &Lua) -> Marks {
    lua.app_data_ref::<Marks>().expect("`install` stores the marks").clone()
}

impl IntoLua for Json {
    fn into_lua(self, lua: &Lua) -> mlua::Result<mlua::Value> {
        building(lua, 0, || build(lua, self.0))?.map_err(mlua::Error::runtime)
    }
}

impl FromLua for Json {
    fn from_lua(value: mlua::Value, lua: &Lua) -> mlua::Result<Self> {
        let mut encoder = Encoder { lua, marks: marks(lua), taken: 0, checked: UNCHECKED_BYTES };
        encoder.value(value, 0).map(Self)
    }
}

/// Under a limit mlua wraps each step in a protected call, which doubles the work. A value is bounded already, and if
/// it passes the limit, the script's next allocation fails. So the limit is lifted, unless a cap needs it.
fn building<T>(lua: &Lua, spare_bytes: usize, work: impl FnOnce() -> mlua::Result<T>) -> mlua::Result<T> {
    if is_capped() {
        return memory::leaving(lua, spare_bytes, work);
    }
    let limit = lua.set_memory_limit(0)?;
    let result = work();
    lua.set_memory_limit(limit)?;
    result
}

struct Encoder<'a> {
    lua: &'a Lua,
    marks: Marks,
    /// About how many bytes the value takes so far.
    taken: usize,
    /// How many it may take before room is asked for again.
    checked: usize,
}

impl Encoder<'_> {
    fn value(&mut self, value: mlua::Value, depth: usize) -> mlua::Result<Value> {
        self.take_room(size_of::<Value>())?;
        Ok(match value {
            mlua::Value::Nil => Value::Null,
            mlua::Value::LightUserData(LightUserData(pointer)) if pointer.is_null() => Value::Null,
            mlua::Value::Boolean(flag) => flag.into(),
            mlua::Value::Integer(whole) => whole.into(),
            mlua::Value::Number(number) => {
                Number::from_f64(number).ok_or_else(|| unfit("infinity or NaN"))?.into()
            }
            mlua::Value::String(text) => self.string(&text)?.into(),
            mlua::Value::Table(_) if depth >= MAX_DEPTH => {
                return Err(unfit(&format!("a table that contains itself or nests over {MAX_DEPTH} deep")));
            }
            mlua::Value::Table(table) if self.is_list(&table) => (1..=table.raw_len())
                .map(|index| self.value(table.raw_get(index)?, depth + 1))
                .collect::<mlua::Result<_>>()?,
            mlua::Value::Table(table) => self.object(&table, depth + 1)?.into(),
            other => return Err(unfit(&format!("a {}", other.type_name()))),
        })
    }

    fn is_list(&self, table: &Table) -> bool {
        let length = table.raw_len();
        if length == 0 {
            return table.metatable().is_some_and(|metatable| metatable == self.marks.array);
        }
        let is_index = |key: mlua::Value| key.as_usize().is_some_and(|index| (1..=length).contains(&index));
        let keys = table.pairs::<mlua::Value, mlua::Value>().flatten().map(|(key, _)| key);
        keys.map(is_index).try_fold(0, |count, is_index| is_index.then_some(count + 1)) == Some(length)
    }

    fn object(&mut self, table: &Table, depth: usize) -> mlua::Result<Map<String, Value>> {
        let mut unordered = Map::new();
        table.for_each(|key: LuaString, field| {
            unordered.insert(self.string(&key)?, self.value(field, depth)?);
            Ok(())
        })?;
        let mut fields = Map::new();
        if let Some(order) = self.marks.key_orders.raw_get::<Option<String>>(table)? {
            fields.extend(order.split('\0').filter_map(|key| unordered.swap_remove_entry(key)));
        }
        // Lua's own order changes from run to run, and would spoil a provider's cache.
        unordered.sort_keys();
        if fields.is_empty() {
            return Ok(unordered);
        }
        fields.append(&mut unordered);
        Ok(fields)
    }

    fn string(&mut self, text: &LuaString) -> mlua::Result<String> {
        let bytes = text.as_bytes();
        self.take_room(bytes.len())?;
        Ok(memory::text(self.lua, &bytes)?.into_owned())
    }

    fn take_room(&mut self, bytes: usize) -> mlua::Result<()> {
        self.taken += bytes;
        if self.taken > MAX_ENCODED_BYTES {
            return Err(unfit(&format!("more than {} MiB", MAX_ENCODED_BYTES >> 20)));
        } else if self.taken > self.checked {
            // Lists and maps grow by doubling, and whoever gets the value copies it.
            memory::require(self.lua, 2 * self.taken)?;
            self.checked = self.taken + self.taken / 4;
        }
        Ok(())
    }
}

fn unfit(what: &str) -> mlua::Error {
    mlua::Error::runtime(format!("JSON can't hold {what}"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn any_json() -> impl Strategy<Value = Value> {
        let text = "[a-c/*,\\]}\"\\\\é ]{0,6}";
        let leaf = prop_oneof![
            Just(Value::Null),
            any::<bool>().prop_map(Value::from),
            any::<i64>().prop_map(Value::from),
            (-1e9..1e9).prop_map(Value::from),
            text.prop_map(Value::from),
        ];
        leaf.prop_recursive(4, 30, 5, move |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..5).prop_map(Value::from),
                prop::collection::vec((text, inner), 0..5).prop_map(Value::from_iter),
            ]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn json_comes_back_from_lua_byte_for_byte(value in any_json()) {
            let runtime = Runtime::new().unwrap();
            let Json(back) = runtime.lua.convert(Json(value.clone())).unwrap();
            prop_assert_eq!(back.to_string(), value.to_string());
        }

        #[test]
        fn text_with_a_slip_gives_what_the_parser_alone_would(
            value in any_json(),
            slip in prop::option::of((0..90usize, "[\\[\\]{},:\"1 ]?")),
        ) {
            let mut text = format!(r#"{{"b":[1,{{"k":"é"}},{value}],"a":{{"z":{value},"":0,"z":2}}}}"#).into_bytes();
            if let Some((place, other)) = slip {
                let at = place % text.len();
                text.splice(at..=at, other.bytes());
            }
            let Runtime { lua, host, .. } = &Runtime::new().unwrap();
            let decoded = decode(lua, host, (lua.create_string(&text).unwrap(), false)).unwrap();
            let back = decoded.map(|value| lua.unpack::<Json>(value).unwrap().0.to_string());
            let expected = serde_json::from_slice::<Value>(&text).map_err(|error| error.to_string());
            prop_assert_eq!(back, expected.map(|value| value.to_string()));
        }

        #[test]
        fn comments_and_trailing_commas_change_nothing(value in any_json()) {
            let commented = format!("\u{feff}/* \" */ [{value:#}, /* ] */\n]").replace('\n', " // \",\r\n");
            let relaxed: Value = serde_json::from_slice(&relax(commented.as_bytes())).unwrap();
            prop_assert_eq!(&relaxed[0], &value);
        }

        #[test]
        fn only_a_key_given_twice_in_one_object_is_reported(value in any_json()) {
            prop_assert_eq!(repeated_key(format!(r#"{{"k": {value:#}, "j": {value}}}"#).as_bytes()), None);
            let twice = format!("[{{\"k\": {value},\n\"\\u006b\" : 1}}]");
            prop_assert_eq!(repeated_key(twice.as_bytes()), Some(("k".into(), 2)));
        }

        #[test]
        fn relaxing_keeps_every_line(text in "[/*\",\\]\\\\\n a]{0,20}") {
            let lines = |bytes: &[u8]| memchr::memchr_iter(b'\n', bytes).count();
            prop_assert_eq!(lines(&relax(text.as_bytes())), lines(text.as_bytes()));
        }
    }
}
