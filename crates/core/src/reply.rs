//! Reading a judge's reply.
