// For `node --require`: prints the port that a server got, so that it can be told to take any free one.
const { Server } = require("node:net");

const listen = Server.prototype.listen;
Server.prototype.listen = function (...args) {
  this.once("listening", () => console.log(`bound to port ${this.address().port}.`));
  return listen.apply(this, args);
};
