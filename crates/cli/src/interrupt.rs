//! Ctrl-C, SIGTERM, and the closing of the terminal.

/// Ends at the first request to end the program that comes after this call.
#[cfg(unix)]
pub fn interruption() -> impl Future<Output = ()> {
    use std::io::IsTerminal;

    use tokio::signal::unix::{SignalKind, signal};
    let signals = [SignalKind::interrupt(), SignalKind::terminate()].map(signal);
    // Listening would undo `nohup`, which always takes stderr off the terminal.
    let hangup = if std::io::stderr().is_terminal() { signal(SignalKind::hangup()).ok() } else { None };
    async move {
        let hung_up = async { hangup?.recv().await };
        let [Ok(mut interrupt), Ok(mut terminate)] = signals else { return std::future::pending().await };
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            Some(()) = hung_up => {}
        }
    }
}

/// Ends at the first Ctrl-C or Ctrl-Break that comes after this call, or when the terminal is closed.
#[cfg(windows)]
pub fn interruption() -> impl Future<Output = ()> {
    use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close};
    let signals = (ctrl_c(), ctrl_break(), ctrl_close());
    async move {
        let (Ok(mut ctrl_c), Ok(mut ctrl_break), Ok(mut close)) = signals else { return std::future::pending().await };
        tokio::select! {
            _ = ctrl_c.recv() => {}
            _ = ctrl_break.recv() => {}
            _ = close.recv() => {}
        }
    }
}
