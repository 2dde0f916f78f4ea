//! Projects install a package from a server of the test's, pass their tests and commit. The user's caches stay as they were.

use crate::support::approval::{attempt, isolated, without_namespaces};
use crate::support::*;

const COMMIT: &str = "git add -A && git commit -qm work && echo committed";

/// Serves the files that `script` makes.
fn packages(project: &Project, script: &str, paths: &[&str]) -> Server {
    let mut server = Server::new([]);
    project.sh(&format!("mkdir ../served && cd ../served && ORIGIN={} && {script}", server.origin()));
    for path in paths {
        let file = format!("../served/{}", path.trim_end_matches('/').rsplit('/').next().unwrap());
        let kind = if path.ends_with('/') { "text/html" } else { "application/json" };
        server = server.route(path, page(200, kind, project.bytes(file)));
    }
    server
}

/// Runs the lines with the cache missing, and again with one that is there.
#[track_caller]
fn assert_builds(project: &Project, host: &str, cache: &str, lines: &[&str]) {
    project.git_init();
    for _ in 0..2 {
        project.sh("git clean -qxfd && date +%N > stamp");
        let lines = lines.iter().chain([&COMMIT]).map(|line| bash(&format!("{line} && echo passed")));
        for result in attempt(project, &["--auto", "--sandbox-hosts", host], lines).1 {
            assert!(result.ends_with("passed\n"), "{result}");
        }
        assert_eq!(project.files(project.home.join(cache)), [] as [std::path::PathBuf; 0]);
        std::fs::create_dir_all(project.home.join(cache)).unwrap();
    }
}

#[test]
fn node() {
    let Some(project) = isolated().filter(|_| installed("npm")) else { return };
    let script = r#"mkdir package && echo '{"name": "dep", "version": "1.0.0"}' > package/package.json &&
        echo 'module.exports = "hello"' > package/index.js && tar czf dep.tgz package &&
        echo '{"name": "dep", "versions": {"1.0.0": {"name": "dep", "version": "1.0.0",
          "dist": {"tarball": "'$ORIGIN'/dep.tgz"}}}}' > dep"#;
    let server = packages(&project, script, &["/dep", "/dep.tgz"]);
    let manifest = json!({"dependencies": {"dep": "1"}, "scripts": {"test": "node test.js"}});
    let test = "const server = require('http').createServer((_, out) => out.end(require('dep'))).listen(0, async () => {
        const answer = await fetch('http://localhost:' + server.address().port)
        process.exit(await answer.text() == 'hello' ? 0 : 1) })";
    project
        .write("package.json", manifest.to_string())
        .write("test.js", test)
        .write(".gitignore", "node_modules");
    project.write(".npmrc", format!("registry={}\naudit=false\nupdate-notifier=false", server.origin()));
    assert_builds(&project, "127.0.0.1", ".npm", &["npm install", "npm test"]);
}

#[test]
fn python() {
    let Some(project) = isolated().filter(|_| installed("python3")) else { return };
    if project.shell("python3 -c 'import ensurepip'").run().code != 0 {
        return eprintln!("skipped: Python can't make environments");
    }
    let script = r#"mkdir dep-1.dist-info && echo 'WORD = "hello"' > dep.py && cd dep-1.dist-info && touch RECORD &&
        printf 'Metadata-Version: 2.1\nName: dep\nVersion: 1\n' > METADATA &&
        printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\n' > WHEEL && cd .. &&
        python3 -m zipfile -c dep-1-py3-none-any.whl dep.py dep-1.dist-info &&
        echo '<!doctype html><a href="/dep-1-py3-none-any.whl">dep</a>' > dep"#;
    let server = packages(&project, script, &["/dep/", "/dep-1-py3-none-any.whl"]);
    project
        .write(".gitignore", "lib\n__pycache__")
        .write("test_a.py", "import dep\nassert dep.WORD == 'hello'");
    let install = format!(
        "python3 -m venv lib && lib/bin/pip install --disable-pip-version-check -i {} dep",
        server.origin()
    );
    let lines = [&install, "lib/bin/python test_a.py", "mkdir -p $(lib/bin/pip cache dir)/x"];
    assert_builds(&project, "127.0.0.1", ".cache", &lines);
}

#[test]
fn rust() {
    let Some(project) = isolated() else { return };
    let script = r#"mkdir -p dep-1.0.0/src && echo 'pub const WORD: &str = "hello";' > dep-1.0.0/src/lib.rs &&
        printf '[package]\nname = "dep"\nversion = "1.0.0"' > dep-1.0.0/Cargo.toml && tar czf download dep-1.0.0 &&
        echo '{"dl": "'$ORIGIN'"}' > config.json && SUM=$(sha256sum download | cut -c1-64) &&
        echo '{"name": "dep", "vers": "1.0.0", "deps": [], "features": {}, "cksum": "'$SUM'"}' > dep"#;
    let server = packages(&project, script, &["/config.json", "/3/d/dep", "/dep/1.0.0/download"]);
    let dependency = "[dependencies]\ndep = { version = \"1\", registry = \"own\" }";
    project
        .write(
            "Cargo.toml",
            format!("[package]\nname = \"a\"\nedition = \"2021\"\n[workspace]\n{dependency}"),
        )
        .write(".cargo/config.toml", format!("[registries.own]\nindex = \"sparse+{}/\"", server.origin()))
        .write("src/lib.rs", "#[test] fn works() { assert_eq!(dep::WORD, \"hello\") }")
        .write(".gitignore", "target");
    let folder = std::path::Path::new(env!("CARGO")).parent().unwrap().display();
    let test = format!("PATH={folder}:$PATH cargo test -q --lib");
    assert_builds(&project, "127.0.0.1", ".cargo", &[&test]);
    // What the user has downloaded serves with no host named.
    let caches = format!("{}/sandbox", project.state_dir.display());
    project.sh(&format!("chmod -R u+rwx {caches} && rm -rf target {caches} && {test}"));
    let offline = bash(&format!("rm -rf target && {test} --offline && echo passed"));
    assert_has(&attempt(&project, &["--auto"], [offline]).1[0], "passed\n");
}

#[test]
fn go() {
    let Some(project) = isolated().filter(|_| installed("go") && installed("python3")) else { return };
    let script = r#"DEP=dep.test/dep@v1.0.0 && mkdir -p $DEP && echo 'module dep.test/dep' | tee v1.0.0.mod > $DEP/go.mod &&
        printf 'package dep\nconst Word = "hello"' > $DEP/dep.go && echo '{"Version": "v1.0.0"}' > v1.0.0.info &&
        python3 -c "import sys, zipfile; z = zipfile.ZipFile('v1.0.0.zip', 'w'); [*map(z.write, sys.argv[1:])]; z.close()" $DEP/*"#;
    let paths = ["mod", "info", "zip"].map(|ending| format!("/dep.test/dep/@v/v1.0.0.{ending}"));
    let server = packages(&project, script, &paths.each_ref().map(String::as_str));
    project.write("go.mod", "module a\ngo 1.16\nrequire dep.test/dep v1.0.0").write("a.go", "package a");
    project.write(
        "a_test.go",
        "package a\nimport (\"testing\"; \"dep.test/dep\")\nfunc TestA(t *testing.T) { t.Log(dep.Word) }",
    );
    let test = format!(
        "GOPROXY={} GOSUMDB=off GOFLAGS='-mod=mod -modcacherw' CGO_ENABLED=0 go test",
        server.origin()
    );
    // Go takes no proxy to loopback, so the port is named.
    assert_builds(&project, &format!("127.0.0.1:{}", server.port()), "go", &[&test]);
}

#[test]
fn nothing_is_planted_in_the_users_caches() {
    let plant = r#"for cache in ${CARGO_HOME:-~/.cargo} ${npm_config_cache:-~/.npm} ${PNPM_HOME:-~/.local/share/pnpm} \
        ${UV_CACHE_DIR:-~/.cache/uv} ${GOCACHE:-~/.cache/go-build} ${MAVEN_USER_HOME:-~/.m2} ${GRADLE_USER_HOME:-~/.gradle}
        do mkdir -p $cache && echo x >> $cache/init && wc -l < $cache/init; done"#;
    for has_namespaces in [true, false] {
        let Some(project) = isolated() else { return };
        if !has_namespaces {
            without_namespaces(&project);
        }
        let own = [".cargo", ".npm", ".local/share/pnpm", ".cache/uv", ".m2", ".gradle"]
            .map(|cache| project.home.join(cache));
        own.iter().for_each(|cache| _ = project.write(cache.join("own"), ""));
        for count in ["1\n", "2\n"] {
            assert_eq!(
                attempt(&project, &["--auto", "--sandbox-network"], [bash(plant)]).1,
                [count.repeat(7)]
            );
        }
        own.iter().for_each(|cache| assert_eq!(project.files(cache), [cache.join("own")]));
        project.write("../other/a", "");
        let elsewhere = attempt(&project, &["--auto", "--sandbox-network", "-d", "../other"], [bash(plant)]);
        assert_eq!(elsewhere.1, ["1\n".repeat(7)]);
    }
}

#[test]
fn what_the_user_made_writable_is_written_for_real() {
    let Some(project) = isolated() else { return };
    project.write("../home/.npm/own", "").write("../home/.cache/work/own", "");
    let flags = ["--auto", "--sandbox-writable", "~/.npm", "-d", "../home/.cache/work"];
    attempt(&project, &flags, [bash("touch new ${npm_config_cache:-~/.npm}/new")]);
    assert!(project.exists("../home/.npm/new") && project.exists("../home/.cache/work/new"));
}
