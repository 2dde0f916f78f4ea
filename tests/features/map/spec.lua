-- luacheck: read globals test

-- A line that starts with + is a definition, and any other is not.
local SAMPLES = {
  rs = "+pub(crate) async fn run() {\n  run();\n+struct A;\nimpl A {\n+    fn new() -> A {\n+const MAX: u8 = 1;\n// fn no",
  py = "+class A(B):\r\n+    async def run(self):\r\n        define = 1\r\n+LIMIT = 3\r\n# def no",
  ts = "+export default async function* go() {\n+class A {\n+  static run(a: B): C {\n  if (a) {\n  run(a);\n+const f = (a) => a\nconst n = 1\n+export type T = 1",
  go = "+func (s *S) Run() {\n\tfunc() {}()\n+type S struct {\n+func main() {",
  java = "+public final class A extends B {\n+  private List<int[]> run(int a) {\n    return run(a);\n  private int n = f(1);",
  kt = "+data class A(val b: Int)\n+  suspend fun <T> A.run() {\n  run()",
  c = "+static const char *name(int a)\n  return name(a);\n+#define MAX 1\n#define GUARD_H\n+struct a {\n+} a_t;\nstruct a x;",
  cpp = "+std::vector<int> A::run(int a) {\n+class A : B {\nusing namespace std;",
  rb = "+module A::B\n+  def self.run?\n  define_method :a",
  php = "+final class A\n+  public static function run()\n  $a = function () {",
  lua = "+local function a()\n+function m.b:c()\n+m.d = function()\n  call(function()",
  sh = "+run() {\n+function go {\nrun a",
  ex = "+defmodule A.B do\n+  defp run(a) do\n  default = 1",
  zig = "+pub fn main() void {\n+pub const A = struct {\n  main();",
}

local IN_OTHER_SCRIPTS = {
  py = "+def 计算总和(a):\n+class Größe:\n+最大连接数 = 20\n  计算总和(1)\n# def 不是",
  ts = "+const 合計 = 値 => 値\n+  取得(a) {\n  取得(a);",
  java = "+public class 用户 {\n+  private 列表<用户> 查询(int a) {",
  c = "+typedef int 整数;\n+整数 求和(int a)\n+typedef char *text;\n  求和(1);",
  lua = "+function модуль.запуск()\n+모듈.실행 = function()",
}
for extension, sample in pairs(IN_OTHER_SCRIPTS) do
  SAMPLES[extension] = SAMPLES[extension] .. "\n" .. sample
end

for extension, sample in pairs(SAMPLES) do
  test("the outline of a ." .. extension .. " file", function(t)
    local expected, found, number = {}, {}, 0
    for line in sample:gmatch("[^\n]+") do
      number = number + 1
      expected[#expected + 1] = line:find("^%+") and number or nil
    end
    local path = t.file("sample." .. extension, (sample:gsub("%+", "")))
    t.run("Outline it.", { { tool = "outline", args = { path = path } }, "Done." })
    for line in t.results[1].text:gmatch("(%d+): ") do
      found[#found + 1] = tonumber(line)
    end
    t.equal(found, expected)
  end)
end

test("an unknown language is said to be one", function(t)
  t.has(t.agent:call("outline", { path = t.file("a.txt", "def a") }).text, "doesn't know this language")
end)
