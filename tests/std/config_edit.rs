//! Changing one value in a config file.

use crate::support::*;

/// Seeded changes to files of every layout, each compared with the same change to the decoded value.
#[test]
fn a_change_touches_one_value_and_keeps_the_comments() {
    let project = Project::new();
    project.write(
        "spec.lua",
        r#"local set, json = require("front.config_edit").set, moonlet.json
        local LAYOUTS = {
          "// kept",
          "{/* kept */}",
          '\xEF\xBB\xBF{\r\n\t"a": 1, // kept\r\n\t"b": { "c": ["}\\"", -1.5e+3] }\r\n}\r\n',
          '{ "\\u0061" : { "a" : null , } , /* kept "b": { */ "c":true, }',
          '{\n  "a": 1,\n  "a": 2 // kept\n  , "b": "//"}',
        }
        local KEYS, VALUES = { "a", "b", "c" }, { false, 7, 'x"%1\\', { "l" }, { a = 1 } }
        test("random changes", function(t)
          math.randomseed(1)
          for round = 1, 40 do
            local path = t.file("config.json", LAYOUTS[round % #LAYOUTS + 1])
            local expected = json.decode(moonlet.fs.read(path), { lenient = true }) or {}
            for _ = 1, 6 do
              local outer, inner, value = KEYS[math.random(3)], KEYS[math.random(5)], VALUES[math.random(8)]
              assert(set(path, { outer, inner }, value))
              local old = expected[outer]
              local is_object = type(old) == "table" and json.encode(old):find("^{")
              if value ~= nil then
                value = json.decode(json.encode(value))
              end
              if not inner then
                expected[outer] = value
              elseif is_object or value ~= nil then
                expected[outer] = is_object and old or {}
                expected[outer][inner] = value
              end
              local text = moonlet.fs.read(path)
              t.has(text, "kept")
              t.equal(json.decode(text, { lenient = true }) or next(expected) and text or {}, expected)
            end
          end
        end)
        test("layout", function(t)
          local path = t.file("config.json", '{\r\n\t"a": 1 // one\r\n}')
          assert(set(path, { "b" }, 2))
          t.equal(moonlet.fs.read(path), '{\r\n\t"a": 1, // one\r\n\t"b": 2\r\n}')
          assert(set(path, { "b" }, nil))
          t.equal(moonlet.fs.read(path), '{\r\n\t"a": 1 // one\r\n}')
        end)
        test("a broken file is left alone", function(t)
          local path = t.file("config.json", '{"a": ')
          t.has(select(2, set(path, { "a" }, 1)), path)
          t.equal(moonlet.fs.read(path), '{"a": ')
        end)"#,
    );
    assert_has(project.command(&["/spec", "spec.lua"]).exits(0).stdout, "3 passed");
}
