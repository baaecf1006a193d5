//! `report`, `compare` and `convert`, as a user runs them. All counts made here are synthetic.

mod batches;
mod compare;
mod corpus;
mod damage;
mod devices;
mod dumps;
mod exports;
mod findings;
mod jobs;
mod new_files;
mod new_gpus;
mod outputs;
mod page;
mod parts;
mod passes;
mod ranks;
mod readers;
mod resaved;
mod support;
mod terminal;
mod traces;
mod views;
