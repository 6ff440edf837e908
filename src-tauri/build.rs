//! Generates Tauri's context. The UI is built by the hub's build script, since both programs embed it.

fn main() {
    tauri_build::build();
}
