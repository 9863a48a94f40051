//! A task list that tells an agent which task is selected, and where each one is drawn.
//!
//! It describes its whole window on every frame, as an immediate-mode app would expect to. The
//! engine finds what changed, so a frame that only scrolls sends no notice.

use ambient_engine::{App, Caption, Element, Frame, Placement, Provider, Publication, Rect, Role};
use eframe::egui::{self, Color32, RichText};

const NAME: &str = "Tasks";
const LIST: &str = "list";
const SELECTED: Color32 = Color32::from_rgb(0, 92, 175);

struct Task {
    id: String,
    title: String,
}

struct Tasks {
    provider: Provider,
    /// Why sharing could not be turned on.
    failure: Option<String>,
    tasks: Vec<Task>,
    selected: Option<String>,
    draft: String,
}

/// What one frame drew, in egui's points from the window's corner.
struct Drawn {
    /// The part of the list that shows.
    list: egui::Rect,
    /// One for each task, including those that are scrolled away.
    rows: Vec<egui::Response>,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let app = App::new("org.example.tasks", NAME, env!("CARGO_PKG_VERSION"));
    let provider = Provider::builder(app).start()?;
    let mut tasks =
        Tasks { provider, failure: None, tasks: Vec::new(), selected: None, draft: String::new() };
    for chapter in 1..=30 {
        tasks.add(format!("Proofread chapter {chapter}"));
    }

    let viewport = egui::ViewportBuilder::default()
        .with_inner_size([360.0, 320.0])
        .with_position([120.0, 80.0]);
    let options = eframe::NativeOptions { viewport, ..Default::default() };
    Ok(eframe::run_native(NAME, options, Box::new(|_| Ok(Box::new(tasks))))?)
}

impl eframe::App for Tasks {
    fn ui(&mut self, ui: &mut egui::Ui, _: &mut eframe::Frame) {
        egui::CentralPanel::default().show(ui, |ui| {
            self.draw_controls(ui);
            let drawn = self.draw_list(ui);
            self.publish(ui.ctx(), &drawn);
        });
    }

    /// A minimised window is not drawn, but this is still called.
    fn logic(&mut self, ctx: &egui::Context, _: &mut eframe::Frame) {
        if ctx.input(|input| input.viewport().visible()) == Some(false) {
            self.provider.edit(|tree| tree.set(window().visible(false)));
        }
    }
}

impl Tasks {
    fn add(&mut self, title: String) {
        self.tasks.push(Task { id: self.provider.mint_id("task"), title });
    }

    /// Controls are not the user's work, so none of them is published.
    fn draw_controls(&mut self, ui: &mut egui::Ui) {
        ui.horizontal(|ui| {
            let field = egui::TextEdit::singleline(&mut self.draft).hint_text("New task");
            let field = ui.add(field.desired_width(200.0));
            if field.lost_focus()
                && ui.input(|input| input.key_pressed(egui::Key::Enter))
                && !self.draft.is_empty()
            {
                let title = std::mem::take(&mut self.draft);
                self.add(title);
            }
            let pressed =
                !field.has_focus() && ui.input(|input| input.key_pressed(egui::Key::Delete));
            if ui.add_enabled(self.selected.is_some(), egui::Button::new("Done")).clicked()
                || pressed
            {
                let done = self.selected.take();
                self.tasks.retain(|task| Some(&task.id) != done.as_ref());
            }
        });

        // The protocol asks that the user can turn sharing off.
        let mut sharing = self.provider.descriptor().is_some();
        if ui.checkbox(&mut sharing, "Share with agents").changed() {
            if sharing {
                self.failure = self.provider.start().err().map(|error| error.to_string());
            } else {
                self.provider.stop();
            }
        }
        if let Some(failure) = &self.failure {
            ui.colored_label(ui.visuals().error_fg_color, failure);
        }
        ui.separator();
    }

    fn draw_list(&mut self, ui: &mut egui::Ui) -> Drawn {
        let area = egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            let mut rows = Vec::with_capacity(self.tasks.len());
            for task in &self.tasks {
                let mut row = egui::Button::new(&task.title);
                if self.selected.as_ref() == Some(&task.id) {
                    let title = RichText::new(&task.title).color(Color32::WHITE);
                    row = egui::Button::new(title).fill(SELECTED);
                }
                let row = ui.add(row.min_size(egui::vec2(280.0, 28.0)));
                if row.clicked() {
                    self.selected = Some(task.id.clone());
                }
                rows.push(row);
            }
            (ui.clip_rect(), rows)
        });
        let (clip, rows) = area.inner;
        Drawn { list: clip.intersect(ui.max_rect()), rows }
    }

    fn publish(&self, ctx: &egui::Context, drawn: &Drawn) {
        let mut caption = Caption::new(NAME);
        let mut list = Element::new(LIST, Role::List);
        for (task, row) in self.tasks.iter().zip(&drawn.rows) {
            let mut element = Element::new(&task.id, Role::Row).subrole("task").title(&task.title);
            element.hovered = row.hovered();
            if self.selected.as_ref() == Some(&task.id) {
                element = element.selected().focused();
                caption = Caption::new(NAME).detail(&task.title);
            }
            list.children.push(element);
        }
        let root = Element::application("app", NAME).child(window().focused().child(list));

        // egui's points grow with its zoom, and the screen's don't.
        let zoom = ctx.zoom_factor();
        let on_screen = |rect: egui::Rect| {
            let rect = rect * zoom;
            Rect::new(
                rect.min.x.into(),
                rect.min.y.into(),
                rect.width().into(),
                rect.height().into(),
            )
        };
        // Wayland does not tell an app where its window is, and then nothing is placed.
        let bounds = ctx.input(|input| input.viewport().inner_rect);

        // One closure is one snapshot, so a reader never sees a row without its place.
        let report = self.provider.edit(|tree| {
            tree.publish(Publication::new(root).display(caption));
            let Some(bounds) = bounds else { return };
            let corner = on_screen(bounds);
            let clip = on_screen(drawn.list.translate(bounds.min.to_vec2()));
            tree.place("window", [corner]);
            tree.place(LIST, [clip]);
            // The engine moves each row to the frame's origin, and cuts it to the clip.
            tree.frame(LIST, Frame::at(corner.x, corner.y).clip(clip));
            for (task, row) in self.tasks.iter().zip(&drawn.rows) {
                tree.place(&task.id, Placement::new([on_screen(row.rect)]).frame(LIST));
            }
        });
        debug_assert!(report.is_clean(), "{report:?}");
    }
}

fn window() -> Element {
    Element::new("window", Role::Window).title(NAME)
}
