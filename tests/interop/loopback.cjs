// For `node --require`: some counterparts listen on every interface, with no setting to stop it.
const dns = require("node:dns");
const { Server } = require("node:net");

const HOST = "127.0.0.1";
const original = Server.prototype.listen;

Server.prototype.listen = function (first, ...rest) {
  const port = typeof first === "object" ? first.port : first;
  const onListening = [first, ...rest].find((argument) => typeof argument === "function");
  // Naming a host makes Node look it up, and bind a tick later than callers of address() expect.
  const { lookup } = dns;
  dns.lookup = (_name, options, answer) =>
    options.all ? answer(null, [{ address: HOST, family: 4 }]) : (answer ?? options)(null, HOST, 4);
  try {
    return original.call(this, { port: Number(port) || 0, host: HOST }, onListening);
  } finally {
    dns.lookup = lookup;
  }
};
