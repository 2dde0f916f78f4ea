-- Egress: a request that is made for a tool goes only where the call was allowed to go.

moonlet.on("http", function(event, proceed)
  if event.call then
    return require("permissions.destinations")(event, proceed)
  end
  return proceed(event)
end, { order = "base" })
