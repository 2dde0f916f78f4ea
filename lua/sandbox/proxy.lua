-- The proxy that is the only way out of the sandbox's loopback, and the variables that point commands to it.

local hosts = require("sandbox.hosts")
local lists = require("std.lists")
local patterns = require("sandbox.host_patterns")

local VARIABLES = lists.set([[
  http_proxy https_proxy all_proxy HTTP_PROXY HTTPS_PROXY ALL_PROXY npm_config_proxy npm_config_https_proxy
  CARGO_HTTP_PROXY PIP_PROXY
]])
local LOOPBACK = {
  "localhost",
  "127.0.0.1",
  "::1",
  "0.0.0.0",
  (moonlet.fs.read("/proc/sys/kernel/hostname") or ""):match("%S+"),
}
---Java reads no proxy from the environment.
local JAVA_VARIABLES = { "MAVEN_OPTS", "GRADLE_OPTS" }
local JAVA_OPTIONS = "%s -Dhttp.proxyHost=127.0.0.1 -Dhttp.proxyPort=%d -Dhttps.proxyHost=127.0.0.1"
  .. " -Dhttps.proxyPort=%d -Daether.connector.http.useSystemProperties=true"
---A daemon would outlive moonlet, and serve later commands with the powers of the one that started it.
local NO_DAEMON = " -Dorg.gradle.daemon=false"

local proxy = {}

---@return integer? port
local function start()
  local listener, why = moonlet.listen({ isolated = true, detached = true })
  if not listener then
    warn("the sandbox's proxy did not start, so commands can reach no host: " .. why)
    return nil
  end
  require("sandbox.relay").serve(listener, function(client)
    require("sandbox.proxy_request")(client, listener.port)
  end)
  return listener.port
end

---@return string names of the sandbox's own loopback, less those that the user named on the machine's
local function exempt()
  local named = {}
  for _, place in ipairs(hosts.named()) do
    if place.port and patterns.is_loopback(place.host) and patterns.is_address(place.host) then
      require("sandbox.ports").let_out(place)
    else
      named[#named + 1] = place.host
    end
  end
  return table.concat(lists.without(LOOPBACK, named), ",")
end

---@param env table<string, string|false>
function proxy.point_to(env)
  local port = moonlet.store.sandbox_proxy or start()
  moonlet.store.sandbox_proxy = port
  if not port then
    return
  end
  for name in pairs(VARIABLES) do
    env[name] = "http://127.0.0.1:" .. port
  end
  env.no_proxy = exempt()
  env.NO_PROXY = env.no_proxy
  for _, name in ipairs(JAVA_VARIABLES) do
    env[name] = JAVA_OPTIONS:format(env[name] or os.getenv(name) or "", port, port)
  end
  env.GRADLE_OPTS = env.GRADLE_OPTS .. NO_DAEMON
  -- Some versions of Node warn of this at every start.
  env.NODE_USE_ENV_PROXY = hosts.named()[1] and "1" or nil
end

return proxy
