//! Lua values, straight from the parser. A `Value` in between would take ten times the text's length or more.

use std::cell::Cell;
use std::fmt;

use mlua::{Lua, LuaString, Value};
use serde_core::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};

use super::{Marks, marks};
use crate::native::memory;

/// The outer error is Lua's, such as a lack of memory. The inner one is the source's.
pub fn build<'de, D: Deserializer<'de>>(lua: &Lua, source: D) -> mlua::Result<Result<Value, D::Error>> {
    let builder = Builder { lua, marks: marks(lua), failure: Cell::new(None) };
    let value = (&builder).deserialize(source);
    builder.failure.take().map_or(Ok(value), Err)
}

struct Builder<'a> {
    lua: &'a Lua,
    marks: Marks,
    failure: Cell<Option<mlua::Error>>,
}

impl Builder<'_> {
    /// Stops the parser, whose errors can't carry Lua's.
    fn checked<T, E: Error>(&self, result: mlua::Result<T>) -> Result<T, E> {
        result.map_err(|error| {
            self.failure.set(Some(error));
            E::custom("stopped")
        })
    }
}

impl<'de> DeserializeSeed<'de> for &Builder<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, source: D) -> Result<Value, D::Error> {
        source.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &Builder<'_> {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::NULL)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Value, E> {
        Ok(Value::Boolean(flag))
    }

    fn visit_i64<E>(self, whole: i64) -> Result<Value, E> {
        Ok(Value::Integer(whole))
    }

    fn visit_u64<E>(self, whole: u64) -> Result<Value, E> {
        Ok(i64::try_from(whole).map_or(Value::Number(whole as f64), Value::Integer))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Value, E> {
        Ok(Value::Number(number))
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Value, E> {
        self.checked(memory::string(self.lua, text)).map(Value::String)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        let table = self.checked(self.lua.create_table_with_capacity(items.size_hint().unwrap_or(0), 0))?;
        while let Some(item) = items.next_element_seed(self)? {
            self.checked(table.raw_push(item))?;
        }
        self.checked(table.set_metatable(Some(self.marks.array.clone())))?;
        Ok(Value::Table(table))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Value, A::Error> {
        let table = self.checked(self.lua.create_table_with_capacity(0, fields.size_hint().unwrap_or(0)))?;
        let mut order = KeyOrder::default();
        while let Some((Value::String(key), field)) = fields.next_entry_seed(self, self)? {
            self.checked(order.push(self.lua, &key).and_then(|()| table.raw_set(key, field)))?;
        }
        if order.is_unsorted {
            let keys = self.checked(memory::string(self.lua, &order.keys[1..]))?;
            self.checked(self.marks.key_orders.raw_set(&table, keys))?;
        }
        Ok(Value::Table(table))
    }
}

#[derive(Default)]
struct KeyOrder {
    /// Each after a zero byte.
    keys: Vec<u8>,
    last_start: usize,
    is_unsorted: bool,
}

impl KeyOrder {
    fn push(&mut self, lua: &Lua, key: &LuaString) -> mlua::Result<()> {
        let key = key.as_bytes();
        if self.keys.len() + key.len() >= self.keys.capacity() {
            memory::require(lua, 2 * (self.keys.len() + key.len()))?;
        }
        self.is_unsorted |= *key < self.keys[self.last_start..];
        self.keys.push(0);
        self.last_start = self.keys.len();
        self.keys.extend_from_slice(&key);
        Ok(())
    }
}
