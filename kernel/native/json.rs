//! JSON to Lua and back, without loss: `{}`, `[]` and `null` stay apart, and keys keep their order.

mod lenient;

use mlua::{FromLua, IntoLua, LightUserData, Lua, LuaString, Table};
use serde_json::{Map, Number, Value};

use super::Runtime;
use crate::agent::json::parse;
use crate::tools::schema;
use lenient::{relax, repeated_key};

/// As deep as serde_json reads. It also stops a table that contains itself.
const MAX_DEPTH: usize = 120;
const MAX_DECODED_VALUES: usize = 1_000_000;
/// A table can hold another many times over, and so stand for far more than Lua's own limit lets it take.
const MAX_ENCODED_BYTES: usize = 256 << 20;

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

    runtime.define("json_encode", |_, _, (Json(value), pretty): (Json, bool)| {
        Ok(if pretty { format!("{value:#}") } else { value.to_string() })
    })?;
    runtime.define("json_decode", |_, _, (text, lenient): (LuaString, bool)| {
        let text = text.as_bytes();
        let relaxed = lenient.then(|| relax(&text));
        let parsed = parse(relaxed.as_deref().unwrap_or(&text), MAX_DECODED_VALUES);
        Ok(parsed.map(Json).map_err(|error| error.to_string()))
    })?;
    runtime.define("json_repeated_key", |_, _, text: LuaString| {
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

fn marks(lua: &Lua) -> Marks {
    lua.app_data_ref::<Marks>().expect("`install` stores the marks").clone()
}

impl IntoLua for Json {
    fn into_lua(self, lua: &Lua) -> mlua::Result<mlua::Value> {
        without_memory_limit(lua, || to_lua(lua, &marks(lua), self.0))
    }
}

impl FromLua for Json {
    fn from_lua(value: mlua::Value, lua: &Lua) -> mlua::Result<Self> {
        let mut encoder = Encoder { marks: marks(lua), room: MAX_ENCODED_BYTES };
        encoder.value(value, 0).map(Self)
    }
}

/// Under a limit mlua wraps each step in a protected call, which doubles the work. A value is bounded already, and if
/// it passes the limit, the script's next allocation fails.
fn without_memory_limit<T>(lua: &Lua, work: impl FnOnce() -> mlua::Result<T>) -> mlua::Result<T> {
    let limit = lua.set_memory_limit(0)?;
    let result = work();
    lua.set_memory_limit(limit)?;
    result
}

fn to_lua(lua: &Lua, marks: &Marks, value: Value) -> mlua::Result<mlua::Value> {
    Ok(match value {
        Value::Null => mlua::Value::NULL,
        Value::Bool(flag) => mlua::Value::Boolean(flag),
        Value::Number(number) => match number.as_i64() {
            Some(whole) => mlua::Value::Integer(whole),
            None => mlua::Value::Number(number.as_f64().unwrap_or_default()),
        },
        Value::String(text) => text.into_lua(lua)?,
        Value::Array(items) => {
            let table = lua.create_table_with_capacity(items.len(), 0)?;
            for item in items {
                table.raw_push(to_lua(lua, marks, item)?)?;
            }
            table.set_metatable(Some(marks.array.clone()))?;
            mlua::Value::Table(table)
        }
        Value::Object(fields) => {
            let table = lua.create_table_with_capacity(0, fields.len())?;
            if !fields.keys().is_sorted() {
                let keys: Vec<_> = fields.keys().map(String::as_str).collect();
                marks.key_orders.raw_set(&table, keys.join("\0"))?;
            }
            for (key, field) in fields {
                table.raw_set(key, to_lua(lua, marks, field)?)?;
            }
            mlua::Value::Table(table)
        }
    })
}

struct Encoder {
    marks: Marks,
    /// How many more bytes the value may take.
    room: usize,
}

impl Encoder {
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
        // Checking for valid text is many times quicker than mending it.
        Ok(String::from_utf8(bytes.to_vec()).unwrap_or_else(|_| text.to_string_lossy()))
    }

    fn take_room(&mut self, bytes: usize) -> mlua::Result<()> {
        let too_much = || unfit(&format!("more than {} MiB", MAX_ENCODED_BYTES >> 20));
        self.room = self.room.checked_sub(bytes).ok_or_else(too_much)?;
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
