//! JSON to Lua and back, without loss: `{}`, `[]` and `null` stay apart, and keys keep their order.

use mlua::{FromLua, IntoLua, LightUserData, Lua, LuaString, Table};
use serde_json::{Map, Number, Value};

use super::Runtime;
use crate::tools::schema;

/// As deep as serde_json reads. It also stops a table that contains itself.
const MAX_DEPTH: usize = 120;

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
        let parsed =
            if lenient { serde_json::from_slice(&relax(&text)) } else { serde_json::from_slice(&text) };
        Ok(parsed.map(Json).map_err(|error| error.to_string()))
    })?;
    runtime.define("schema_check", |_, _, (Json(schema), Json(value))| {
        Ok(schema::check(&schema, &value).map(|()| true))
    })?;
    runtime.define("schema_coerce", |_, _, (Json(schema), Json(value))| {
        Ok(Json(schema::coerce(&schema, value)))
    })?;
    runtime.define("schema_unsupported", |_, _, Json(schema)| Ok(schema::unsupported(&schema)))?;
    runtime.define("schema_shape", |_, _, Json(schema)| Ok(schema::shape(&schema)))
}

fn marks(lua: &Lua) -> Marks {
    lua.app_data_ref::<Marks>().expect("`install` stores the marks").clone()
}

impl IntoLua for Json {
    fn into_lua(self, lua: &Lua) -> mlua::Result<mlua::Value> {
        to_lua(lua, &marks(lua), self.0)
    }
}

impl FromLua for Json {
    fn from_lua(value: mlua::Value, lua: &Lua) -> mlua::Result<Self> {
        from_lua(&marks(lua), value, 0).map(Self)
    }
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

fn from_lua(marks: &Marks, value: mlua::Value, depth: usize) -> mlua::Result<Value> {
    let unfit = |what: &str| mlua::Error::runtime(format!("JSON can't hold {what}"));
    Ok(match value {
        mlua::Value::Nil => Value::Null,
        mlua::Value::LightUserData(LightUserData(pointer)) if pointer.is_null() => Value::Null,
        mlua::Value::Boolean(flag) => flag.into(),
        mlua::Value::Integer(whole) => whole.into(),
        mlua::Value::Number(number) => {
            Number::from_f64(number).ok_or_else(|| unfit("infinity or NaN"))?.into()
        }
        mlua::Value::String(text) => text.to_string_lossy().into(),
        mlua::Value::Table(_) if depth >= MAX_DEPTH => {
            return Err(unfit(&format!("a table that contains itself or nests over {MAX_DEPTH} deep")));
        }
        mlua::Value::Table(table) => table_from_lua(marks, &table, depth + 1)?,
        other => return Err(unfit(&format!("a {}", other.type_name()))),
    })
}

fn table_from_lua(marks: &Marks, table: &Table, depth: usize) -> mlua::Result<Value> {
    let length = table.raw_len();
    let is_list = match length {
        0 => table.metatable().is_some_and(|metatable| metatable == marks.array),
        _ => table.pairs::<mlua::Value, mlua::Value>().count() == length,
    };
    if is_list {
        return (1..=length).map(|index| from_lua(marks, table.raw_get(index)?, depth)).collect();
    }
    let mut unordered = Map::new();
    table.for_each(|key: LuaString, field| {
        unordered.insert(key.to_string_lossy(), from_lua(marks, field, depth)?);
        Ok(())
    })?;
    let mut fields = Map::new();
    if let Some(order) = marks.key_orders.raw_get::<Option<String>>(table)? {
        fields.extend(order.split('\0').filter_map(|key| unordered.swap_remove_entry(key)));
    }
    // Lua's own order changes from run to run, and would spoil a provider's cache.
    unordered.sort_keys();
    fields.append(&mut unordered);
    Ok(fields.into())
}

/// Blanks out what people add to JSON (a BOM, comments, trailing commas), so that lines keep their numbers.
fn relax(text: &[u8]) -> Vec<u8> {
    let mut bytes = text.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(text).to_vec();
    let (mut at, mut last_comma) = (0, None);
    while at < bytes.len() {
        let rest = &bytes[at..];
        let comment = match rest {
            [b'/', b'/', ..] => Some(memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())),
            [b'/', b'*', inside @ ..] => memchr::memmem::find(inside, b"*/").map(|end| end + 4),
            _ => None,
        };
        if let Some(length) = comment {
            bytes[at..at + length].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
            at += length;
            continue;
        }
        let byte = bytes[at];
        if let (b']' | b'}', Some(comma)) = (byte, last_comma) {
            bytes[comma] = b' ';
        }
        if !byte.is_ascii_whitespace() {
            last_comma = (byte == b',').then_some(at);
        }
        at += 1;
        if byte == b'"' {
            while bytes.get(at).is_some_and(|byte| *byte != b'"') {
                at += if bytes[at] == b'\\' { 2 } else { 1 };
            }
            at += 1;
        }
    }
    bytes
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
        fn relaxing_keeps_every_line(text in "[/*\",\\]\\\\\n a]{0,20}") {
            let lines = |bytes: &[u8]| memchr::memchr_iter(b'\n', bytes).count();
            prop_assert_eq!(lines(&relax(text.as_bytes())), lines(text.as_bytes()));
        }
    }
}
