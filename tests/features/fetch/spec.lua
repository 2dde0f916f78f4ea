-- luacheck: read globals test

local html, url = require("fetch.html"), require("front.url")

local BASE = url.parse("https://example.invalid/a/b?q=1")

test("markup becomes Markdown", function(t)
  for source, expected in pairs {
    ["<H2 class=x>A\n  title</H2>text<br>more"] = "## A title\n\ntext\nmore",
    ["a <b>b</b> <i> c</i>d"] = "a b cd",
    ["<ol><li>a<ul><li>b</ul><li><p>c</ol>"] = "1. a\n  - b\n2. c",
    ["<pre><code>a\n  <b>b</b> &lt;\n</code></pre>x <code>y</code>."] = "```\na\n  b <\n```\n\nx `y`.",
    ["<table><tr><th>a<th>b<tr><td>1<td>2</table>"] = "a | b\n1 | 2",
    ["<a title='>' href=\"../c?x=1&amp;y\">c</a>"] = "[c](https://example.invalid/c?x=1&y)",
    ["<a href=#top>a</a> <a href='javascript:f()'>b</a><a href=/empty></a>"] = "a b",
    ["&amp;lt; &eacute;&yuml;&#233;&#x1F642;&#150;&#xD800;&what;"] = "&lt; éÿé🙂–\u{FFFD}&what;",
    ["<!doctype html><!-- <p>no --><style>p{}</style><script>'<p>'</SCRIPT>yes"] = "yes",
    ["<nav>a<nav>b</nav>c</nav><svg/>d<img alt=cat>"] = "d (image: cat)",
    ["1 < 2 <"] = "1 < 2 <",
    ["a<p title='never closed>b"] = "a",
  } do
    t.equal(html(source, BASE), expected)
  end
end)

test("any jumble of tags gives text", function(t)
  local pieces = {}
  for piece in
    ("< > </ = ' <a href=x> </a> <pre> </pre> <li> <ol> </ul> <td> <!-- <nav> <code> &# ; é"):gmatch("%S+")
  do
    pieces[#pieces + 1] = piece
  end
  math.randomseed(1)
  for _ = 1, 500 do
    local source = ""
    for _ = 1, 12 do
      source = source .. pieces[math.random(#pieces)]
    end
    t.equal(utf8.len((html(source, BASE))) ~= nil, true)
  end
end)

test("a huge or deeply nested page is read in one pass", function(t)
  for _, piece in ipairs { "<div>", "<ul><li>", "<nav></nav>", "<pre>", "<", "&", " ", "<!---->", "<b a=b c>" } do
    local text = html("start " .. piece:rep(500000 // #piece) .. " end", BASE)
    t.equal({ text:sub(1, 5), text:sub(-3) }, { "start", "end" })
  end
  for _, piece in ipairs { "<!--", "<script>", "<a ", "<a b='", "<svg>" } do
    t.equal(html("start" .. piece:rep(500000 // #piece), BASE), "start")
  end
end)

test("links can't make a page's text much longer than the page", function(t)
  local source = ("<a href=b>c"):rep(50000)
  local text = html(source, url.parse("https://example.invalid/" .. ("a"):rep(400) .. "/"))
  t.equal(#text < 5 * #source, true)
  t.equal(select(2, text:gsub("c", "")), 50000)
end)

test("a URL has one reading, or none", function(t)
  t.equal(url.parse("HTTP://Example.invalid:81/a/../b c#d").text, "http://example.invalid:81/b%20c")
  t.equal(url.parse("http://[2001:db8::1]:81").host, "2001:db8::1")
  for _, text in ipairs {
    "http://a.invalid@b.invalid",
    "http://a.invalid\\.b.invalid",
    "http://",
    "ftp://a",
    "a",
  } do
    t.equal(url.parse(text), nil)
  end
  t.equal(url.follow(BASE, "//other.invalid").text, "https://other.invalid/")
  t.equal(url.follow(BASE, "?p=2").text, "https://example.invalid/a/b?p=2")
end)
