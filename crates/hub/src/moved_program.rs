//! Mends what still names the `patchbay` program's old place, after the app was moved or installed somewhere else.

use patchbay_clients::{Linker, Machine};
use patchbay_storage::blocking;

use crate::hub::Hub;
use crate::user_path;

impl Hub {
    /// A failure is logged, and the next start tries again.
    pub(crate) async fn follow_moved_program(&self) {
        let program = patchbay_process::patchbay_program();
        // A program that uses the hub as a library is none that a client could start.
        let is_patchbay = program.is_absolute() && program.file_stem().is_some_and(|stem| stem == "patchbay");
        if self.options.config.is_some() || !is_patchbay {
            return;
        }
        // `links.json` has the files' paths, so there is no need to wait for a login shell's variables.
        let Ok(machine) = Machine::current() else { return };
        let home = self.options.home.clone();
        let secrets = self.secrets.clone();
        blocking(move || {
            // Entries may name this link, and then need no change.
            if let Err(problem) = user_path::mend_link(&program, &machine) {
                tracing::warn!(code = %problem.code, "the link on the PATH was not mended: {}", problem.message);
            }
            let linker = Linker::new(&home, &secrets, &program, &machine);
            for (client, file) in linker.changed_files() {
                if let Err(problem) = linker.follow_program(client, &file) {
                    let file = file.display();
                    tracing::warn!(code = %problem.code, "{file} may name a moved program: {}", problem.message);
                }
            }
        })
        .await;
    }
}
