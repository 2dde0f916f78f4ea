//! The programs under measurement, each set up to do the same work against the same server.

use crate::isolation;
use crate::meter::{self, Cost};
use crate::support::*;
use std::path::PathBuf;

/// So large that no workload reaches it, and neither agent saves itself work by compacting.
const WINDOW: &str = "10000000";

const PEER_CONFIG: &str = r#"provider = "mock"
model = "mock"
context_window = 10000000
max_agent_turns = 1000
enable-exa-mcp = false
enable-context7-mcp = false
enable-grepapp-mcp = false
[quick_models.mock]
provider = "mock"
model = "mock"
input_token_cost = 0.01
output_token_cost = 0.01
[custom_providers.mock]
provider_type = "openai"
base_url = "URL"
api_key_env = "MOCK_KEY"
api_style = "completions"
"#;

pub enum Agent {
    Moonlet,
    /// zerostack, at this path.
    Peer(PathBuf),
}

impl Agent {
    pub fn program(&self) -> &str {
        match self {
            Agent::Moonlet => binary(),
            Agent::Peer(path) => path.to_str().unwrap(),
        }
    }

    /// Points the agent at the server, with all calls allowed.
    pub fn configure(&self, launch: Launch, project: &Project, server: &Server) -> Launch {
        match self {
            Agent::Moonlet => launch
                .args(&["--base-url", &server.url(), "--model", "mock", "--yolo"])
                .args(&["--context-window", WINDOW, "--max-turns", "100000"]),
            Agent::Peer(_) => {
                isolation::verify();
                project.write(
                    project.home.join(".config/zerostack/config.toml"),
                    PEER_CONFIG.replace("URL", &server.url()),
                );
                launch.env("MOCK_KEY", "k").args(&["--dangerously-skip-permissions"])
            }
        }
    }

    /// One task, which must end with the model's "Done.".
    pub fn run(&self, project: &Project, server: &Server, options: &[&str]) -> Cost {
        let cost = meter::measure(project, self.program(), |launch| {
            self.configure(launch, project, server).args(options).args(&["-p", "Do the task."])
        });
        assert_has(&cost.output.stdout, "Done.");
        assert!(matches!(self, Agent::Peer(_)) || !project.sessions().is_empty(), "no session was saved");
        cost
    }
}
