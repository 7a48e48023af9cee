//! Many short lists in two arrays.

/// One list for each index below some count, stored back to back.
#[derive(Clone, Debug)]
pub struct Lists<T> {
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T> Default for Lists<T> {
    fn default() -> Self {
        Lists { starts: vec![0], items: Vec::new() }
    }
}

impl<T: Copy> Lists<T> {
    /// Removes every list.
    pub fn clear(&mut self) {
        self.starts.truncate(1);
        self.items.clear();
    }

    /// Adds an item to the list that is being built.
    pub fn push(&mut self, item: T) {
        self.items.push(item);
    }

    /// Ends the list that is being built, and starts the next.
    pub fn end_list(&mut self) {
        self.starts.push(self.items.len() as u32);
    }

    /// Replaces the contents by `count` lists, made of `(index, item)` pairs. Items keep their order.
    pub fn group(&mut self, count: usize, pairs: &[(u32, T)]) {
        self.starts.clear();
        self.starts.resize(count + 2, 0);
        match pairs.first() {
            Some(&(_, filler)) => self.items.resize(pairs.len(), filler),
            None => self.items.clear(),
        }
        for &(index, _) in pairs {
            self.starts[index as usize + 2] += 1;
        }
        let mut total = 0;
        for start in &mut self.starts {
            total += *start;
            *start = total;
        }
        for &(index, item) in pairs {
            let next = &mut self.starts[index as usize + 1];
            self.items[*next as usize] = item;
            *next += 1;
        }
        self.starts.pop();
    }

    /// How many lists there are.
    pub fn count(&self) -> usize {
        self.starts.len() - 1
    }

    /// The list at `index`.
    #[inline]
    pub fn get(&self, index: usize) -> &[T] {
        &self.items[self.starts[index] as usize..self.starts[index + 1] as usize]
    }
}
