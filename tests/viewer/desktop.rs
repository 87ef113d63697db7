//! A private X server, and the little that a window manager or a file manager would do on it.

use std::{
    io::{BufRead, BufReader},
    path::Path,
    process::{Child, Command, Stdio},
};

use froxel::image::{Rgba, RgbaImage};
use x11rb::{
    CURRENT_TIME,
    connection::Connection,
    protocol::{Event, xproto::*},
    rust_connection::RustConnection,
    wrapper::ConnectionExt as _,
};

use crate::program::eventually;

pub struct Desktop {
    pub display: String,
    x: RustConnection,
    server: Child,
}

impl Desktop {
    pub fn start() -> Self {
        let mut server = Command::new("Xvfb")
            .args("-displayfd 1 -nolisten tcp -screen 0 800x600x24".split(' '))
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .expect("Xvfb should be installed: see scripts/packages");
        let mut number = String::new();
        BufReader::new(server.stdout.as_mut().unwrap()).read_line(&mut number).unwrap();
        let display = format!(":{}", number.trim().parse::<u32>().expect("Xvfb should start"));
        Self { x: x11rb::connect(Some(&display)).unwrap().0, display, server }
    }

    pub fn xdotool(&self, arguments: &str) {
        let mut command = Command::new("xdotool");
        let status = command.env("DISPLAY", &self.display).args(arguments.split(' ')).status();
        assert!(status.expect("xdotool should be installed").success(), "xdotool {arguments}");
    }

    fn atom(&self, name: &str) -> Atom {
        self.x.intern_atom(false, name.as_bytes()).unwrap().reply().unwrap().atom
    }

    fn root(&self) -> Window {
        self.x.setup().roots[0].root
    }

    /// The one window that shows.
    pub fn window(&self) -> Window {
        let shows = |&window: &Window| {
            let attributes = self.x.get_window_attributes(window).unwrap().reply();
            attributes.is_ok_and(|it| it.map_state == MapState::VIEWABLE)
        };
        let windows = || self.x.query_tree(self.root()).unwrap().reply().unwrap().children;
        eventually("a window", || windows().into_iter().find(shows))
    }

    /// What the window shows on the screen.
    pub fn look(&self) -> RgbaImage {
        let window = self.window();
        let size = self.x.get_geometry(window).unwrap().reply().unwrap();
        let image =
            self.x.get_image(ImageFormat::Z_PIXMAP, window, 0, 0, size.width, size.height, !0);
        let bytes = image.unwrap().reply().unwrap().data;
        RgbaImage::from_fn(size.width.into(), size.height.into(), |x, y| {
            let texel = &bytes[4 * (y * u32::from(size.width) + x) as usize..];
            Rgba([texel[2], texel[1], texel[0], 255])
        })
    }

    pub fn resize(&self, width: u32, height: u32) {
        let size = ConfigureWindowAux::new().width(width).height(height);
        self.x.configure_window(self.window(), &size).unwrap().check().unwrap();
    }

    pub fn set_minimized(&self, window: Window, minimized: bool) {
        let hidden = Vec::from_iter(minimized.then(|| self.atom("_NET_WM_STATE_HIDDEN")));
        let state = self.atom("_NET_WM_STATE");
        self.x
            .change_property32(PropMode::REPLACE, window, state, AtomEnum::ATOM, &hidden)
            .unwrap();
        let request =
            if minimized { self.x.unmap_window(window) } else { self.x.map_window(window) };
        request.unwrap().check().unwrap();
    }

    fn message(&self, kind: &str, data: [u32; 5]) {
        let window = self.window();
        let event = ClientMessageEvent::new(32, window, self.atom(kind), data);
        self.x.send_event(false, window, EventMask::NO_EVENT, event).unwrap().check().unwrap();
    }

    /// The window's close button.
    pub fn close(&self) {
        self.message("WM_PROTOCOLS", [self.atom("WM_DELETE_WINDOW"), 0, 0, 0, 0]);
    }

    /// Drags a file onto the window, by the XDND protocol.
    pub fn drop_file(&self, file: &Path) {
        let (x, source) = (&self.x, self.x.generate_id().unwrap());
        let (class, plain) = (WindowClass::INPUT_ONLY, CreateWindowAux::new());
        x.create_window(0, source, self.root(), 0, 0, 1, 1, 0, class, 0, &plain).unwrap();
        x.set_selection_owner(source, self.atom("XdndSelection"), CURRENT_TIME).unwrap();
        self.message("XdndEnter", [source, 5 << 24, self.atom("text/uri-list"), 0, 0]);
        self.message("XdndPosition", [source, 0, 0, CURRENT_TIME, self.atom("XdndActionCopy")]);
        let request = eventually("a request for the file", || match x.poll_for_event().unwrap() {
            Some(Event::SelectionRequest(request)) => Some(request),
            _ => None,
        });
        let SelectionRequestEvent { time, requestor, selection, target, property, .. } = request;
        let list = format!("file://{}\r\n", file.display());
        x.change_property8(PropMode::REPLACE, requestor, property, target, list.as_bytes())
            .unwrap();
        let (response_type, sequence) = (SELECTION_NOTIFY_EVENT, 0);
        let answer = SelectionNotifyEvent {
            response_type,
            sequence,
            time,
            requestor,
            selection,
            target,
            property,
        };
        x.send_event(false, requestor, EventMask::NO_EVENT, answer).unwrap();
        self.message("XdndDrop", [source, 0, CURRENT_TIME, 0, 0]);
    }
}

impl Drop for Desktop {
    fn drop(&mut self) {
        // Asked to end, and not killed, it removes its socket.
        Command::new("sh").args(["-c", &format!("kill {}", self.server.id())]).status().ok();
        self.server.wait().ok();
    }
}
