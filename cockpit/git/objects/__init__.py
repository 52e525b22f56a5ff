"""Reading and writing commits, trees and blobs, through libgit2 or the git executable."""
