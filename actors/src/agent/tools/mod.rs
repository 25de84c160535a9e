//! Rota's own tools, which every agent is offered.

mod calling;
mod files;
mod goal;
mod run;
mod task;
