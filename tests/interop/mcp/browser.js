// As $BROWSER, a user who agrees at once: it follows the redirects, which end at moonlet's port.
await fetch(process.argv[2]);
