//! A server's process and everything that it starts. None of it outlives Patchbay.

mod child;
mod command;
mod environment;
mod exit;
#[cfg_attr(unix, path = "login_shell_unix.rs")]
#[cfg_attr(windows, path = "login_shell_windows.rs")]
mod login_shell;
mod own_program;
mod ports;
#[cfg(unix)]
mod process_list;
mod search;
mod symptoms;
#[cfg_attr(unix, path = "tree_unix.rs")]
#[cfg_attr(windows, path = "tree_windows.rs")]
mod tree;
mod variables;
#[cfg(unix)]
mod watchdog;
#[cfg(windows)]
pub mod win32;

pub use self::child::{Child, Pipes};
pub use self::command::{find_program, program_outside_login_path};
pub use self::environment::Environment;
pub use self::exit::{Exit, LastOutput, Output, explain_exit, explain_silence};
pub use self::login_shell::outdate_login_variables;
#[cfg(windows)]
pub use self::login_shell::user_variables;
pub use self::own_program::patchbay_program;
pub use self::symptoms::{lacks_docker_stdin, missing_variable};
pub use self::variables::{OWNER_VARIABLE, Variables, is_desktop_session_variable, own_variables};
