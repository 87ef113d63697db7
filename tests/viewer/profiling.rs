//! Saved captures and the profile server, read as puffin_viewer reads them.

use std::{collections::BTreeSet, fs::File, io::BufReader, net::TcpListener, path::Path};

use puffin::{FrameView, Reader, Stream};

use crate::{
    desktop::Desktop,
    program::{STEADY, Viewer, eventually, froxel, scenes},
};

/// The lanes and names of the scopes that ran in any frame.
#[derive(Debug, Default)]
struct Scopes(BTreeSet<(String, String)>);

impl Scopes {
    fn of(frames: &FrameView) -> Self {
        let mut scopes = Self::default();
        for frame in frames.all_uniq() {
            for (thread, info) in &frame.unpacked().unwrap().thread_streams {
                scopes.add(frames, &thread.name, &info.stream, 0);
            }
        }
        scopes
    }

    fn in_file(path: &Path) -> Self {
        Self::of(&FrameView::read(&mut BufReader::new(File::open(path).unwrap())).unwrap())
    }

    fn add(&mut self, frames: &FrameView, lane: &str, stream: &Stream, offset: u64) {
        for scope in Reader::with_offset(stream, offset).unwrap().map(Result::unwrap) {
            let details = frames.scope_collection().fetch_by_id(&scope.id);
            self.0
                .insert((lane.into(), details.expect("every scope has a name").name().to_string()));
            self.add(frames, lane, stream, scope.child_begin_position);
        }
    }

    fn has(&self, lane: &str, name: &str) -> bool {
        self.0.iter().any(|scope| scope.0.starts_with(lane) && scope.1 == name)
    }

    fn has_the_pipeline(&self) -> bool {
        ["cull", "sort", "slice", "merge", "pack"].iter().all(|stage| self.has("", stage))
            && ["GPU geometry", "GPU lighting"].iter().all(|pass| self.has("GPU", pass))
    }

    fn has_the_jobs(&self) -> bool {
        self.has("worker ", "slice") && self.has("simulation", "simulate")
    }
}

#[test]
fn view_render_and_bench_save_captures_of_every_stage() {
    let (desktop, folder) = (Desktop::start(), scenes());
    for command in ["view --frames 6", "render -o a.png", "bench --frames 2 --no-compare"] {
        let arguments = format!("{command} red.gltf --size 64x48 --lights 300 {STEADY}");
        let mut program = froxel(folder.path(), &format!("{arguments} --profile a.puffin"));
        let run = program.env("DISPLAY", &desktop.display).output().unwrap();
        assert!(run.status.success(), "{}", String::from_utf8_lossy(&run.stderr));
        let scopes = Scopes::in_file(&folder.path().join("a.puffin"));
        assert!(scopes.has_the_pipeline(), "{command}: {scopes:?}");
        assert_eq!(scopes.has("simulation", "simulate"), command.starts_with("view"));
    }
}

#[test]
fn a_capture_that_has_lost_its_first_frames_still_names_its_scopes() {
    let mut file = Vec::new();
    let recording = froxel::viewer::Recording::start();
    // Each is slower than the last, so the first is kept neither as a recent nor as a slow one.
    for frame in 0..1300 {
        {
            puffin::profile_scope!("a scope of the first frame");
            std::thread::sleep(std::time::Duration::from_micros(frame.min(300)));
        }
        froxel::viewer::end_profile_frame();
    }
    recording.finish(&mut file).unwrap();
    let frames = FrameView::read(&mut &file[..]).unwrap();
    assert!(Scopes::of(&frames).has("", "a scope of the first frame"));
}

#[test]
fn a_client_on_loopback_receives_every_stage_and_the_workers_lanes() {
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let scene = format!("red.gltf --size 32x24 --lights 20000 --threads 2 --backend gl {STEADY}");
    let mut viewer = Viewer::open(&format!("{scene} --profile-server={address}"));
    let client = puffin_http::Client::new(address.to_string());
    eventually("frames with every stage", || {
        let scopes = Scopes::of(&client.frame_view());
        (scopes.has_the_pipeline() && scopes.has_the_jobs()).then_some(())
    });
    viewer.desktop.close();
    viewer.expect_clean_exit();
}

#[test]
fn the_captures_in_the_repository_hold_every_stage() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("profiles");
    for name in ["capped", "uncapped", "131072"] {
        let scopes = Scopes::in_file(&folder.join(format!("stress-{name}.puffin")));
        assert!(scopes.has_the_pipeline() && scopes.has("simulation", "simulate"), "{scopes:?}");
        assert!(name == "capped" || scopes.has_the_jobs(), "{scopes:?}");
    }
}
