//! Recognising the same server in the configs of different clients.

use crate::{Addressing, MCPServerConfigV2, TransportConfig};

impl MCPServerConfigV2 {
    /// Like [`Self::fingerprint`], but stating the transport that a URL implies anyway makes no difference: some
    /// clients need it said, and others have no way to say it.
    ///
    /// It also ignores `allow_unencrypted_credentials`, which no client has.
    pub fn portable_fingerprint(&self) -> String {
        let mut server = self.clone();
        if let TransportConfig::Http(remote) | TransportConfig::Sse(remote) | TransportConfig::Websocket(remote) =
            &mut server.transport
        {
            remote.addressing = Addressing::Typed;
            remote.allow_unencrypted_credentials = false;
        }
        server.fingerprint()
    }
}
